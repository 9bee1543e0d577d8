/* How the times of one capture relate to those of the others. */
#pragma once

#include "base/numbers.h"

#include <glib.h>

/** That of a capture, or of a GPU whose times do not agree with its capture's. */
struct clock {
    int64_t wall;  /* see wall_clock_of() */
    uint32_t host; /* a string of the roster */

    /* Clocks that are tied together share an axis, which is that of the first of them. */
    uint32_t axis;
    int64_t offset, pivot; /* onto that axis, and the time at which that is exact */
    double drift;
};

/** A sum or difference of times that is again a time, however damaged the capture is. */
static inline int64_t time_plus(int64_t time, int64_t more)
{
    __int128_t sum = (__int128_t)time + more;
    return (int64_t)CLAMP(sum, -MAX_TIME, MAX_TIME);
}

static inline int64_t time_between(int64_t a, int64_t b)
{
    return time_plus(MAX(a, b), -MIN(a, b));
}

/** How far the clock has run away from its constant offset by `time`. */
static inline int64_t drift_at(const struct clock *clock, int64_t time)
{
    return (int64_t)(clock->drift * (double)time_plus(time, -clock->pivot));
}

static inline int64_t on_axis(const struct clock *clock, int64_t time)
{
    return time_plus(time, clock->offset + drift_at(clock, time));
}
