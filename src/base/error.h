#pragma once

#include <glib.h>
#include <stdbool.h>

#define NSPAN_ERROR error_domain()

enum error_code {
    ERROR_INPUT = 1,    /* the file cannot be read, or the window is empty */
    ERROR_USAGE,        /* the request makes no sense for any file */
    ERROR_NOT_CAPTURED, /* the file is fine, but lacks what was asked for */
    ERROR_UNDECODED,    /* the file may have it, in a form that is not understood */
    ERROR_OUTPUT,
};

GQuark error_domain(void);

/** Sets `*error` unless it is already set. The message is one line: the cause, then what to do. */
void error_set(GError **error, enum error_code code, const char *format, ...) G_GNUC_PRINTF(3, 4);

/** error_set() that evaluates to false, for `return fail(...)`. */
#define fail(...) fail_after((error_set(__VA_ARGS__), 0))

static inline bool fail_after(int ignored G_GNUC_UNUSED)
{
    return false;
}
