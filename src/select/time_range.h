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
 * Reads `1s/2s`, `1s/`, `+0/+100ms` and `1s/+500ms`, which is a start and a length. With
 * `as_in_nsys`, the last part of a time may be in ns without saying so: `5us2`.
 */
bool time_range_parse(const char *text, bool as_in_nsys, struct time_range *range, GError **error);

/** A bound that was left out is that of `limits`. */
struct interval time_range_resolve(const struct time_range *range, int64_t capture_start,
                                   struct interval limits);

/** Why the range holds nothing of a capture of that extent. Free it with g_free(). */
char *time_range_explain_empty(const struct time_range *range, struct interval capture);
