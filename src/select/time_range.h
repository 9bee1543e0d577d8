/* START/END as it is typed. */
#pragma once

#include "base/error.h"
#include "base/intervals.h"

struct time_bound {
    int64_t ns;       /* NO_VALUE if it was left out */
    bool is_relative; /* to the capture's start */
};

struct time_range {
    struct time_bound start, end;
    bool is_bare;     /* neither bound has a unit */
    bool has_minutes; /* as a lone m or M, which may have been meant as ms or as a million */
};

/**
 * Reads `1s/2s`, `1s/` and `+0/+100ms`. With `as_in_nsys`, the last part of a time may be in ns
 * without saying so: `5us2`.
 */
bool time_range_parse(const char *text, bool as_in_nsys, struct time_range *range, GError **error);

/** A bound that was left out is that of `limits`. */
struct interval time_range_resolve(const struct time_range *range, int64_t capture_start,
                                   struct interval limits);

/** What the end of `1s/+500ms` means, which looks like a length; NULL for other forms. Free it. */
char *time_range_explain_end(const struct time_range *range, int64_t capture_start);

/** Why the range holds nothing of a capture of that extent. Free it with g_free(). */
char *time_range_explain_empty(const struct time_range *range, struct interval capture);
