#pragma once

#include <glib.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

/* cmocka has a fail() of its own. Tests use fail_msg(), which keeps working. */
#include "base/error.h"
#undef fail
#include <cmocka.h>

/** The paths of the real captures that end in `suffix`. Skips the test if they are absent. */
GPtrArray *real_traces(const char *suffix);

/** A new empty file, which the caller removes. */
char *temporary_file(void);

#define assert_no_error(error) assert_string_equal((error) ? (error)->message : "", "")
