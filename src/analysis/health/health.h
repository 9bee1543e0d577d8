/* What a capture lacks or gets wrong, as far as the capture itself shows. See docs/health.md. */
#pragma once

#include "select/selection.h"

enum check {
    CHECK_MISSING_WORK,
    CHECK_MISSING_LAUNCHES,
    CHECK_DROPPED_RECORDS,
    CHECK_GPU_CLOCK,
    CHECK_ROWS_WITHOUT_TIME,
    CHECK_UNDECODED_EVENTS,
    CHECK_UNKNOWN_TABLE,
    CHECKS,
};

extern const char *const check_names[CHECKS];

struct defect {
    enum check check;
    int64_t pid, gpu; /* NO_VALUE where it does not apply, or is not known */
    int64_t count;
    char *text;
};

struct health {
    GArray *defects;       /* of struct defect, by check, process and GPU */
    struct keys unknown;   /* (pid, gpu) to the struct intervals of unknown_time() */
    struct keys offsets;   /* (pid, gpu) to the int64_t by which the GPU's clock is late */
    size_t lost_kernels;   /* launches of kernels and graphs whose work is missing */
    size_t failed_kernels; /* those that returned an error */
    int64_t launch_error;  /* of the first of these */
};

/** The engine then also passes the defects on as notes. */
void need_health(struct needs *needs);

/** Of the window, for which it looks back a little. Kept with the selection. */
const struct health *health_of(struct selection *selection);

/**
 * When work that the capture lacks may have run, within the window. Either number may be NO_VALUE
 * for any. The caller owns it.
 */
struct intervals unknown_time(struct selection *selection, int64_t pid, int64_t gpu);

/** Whether such work of the process may have run during `time`. */
bool health_doubts(const struct health *health, int64_t pid, struct interval time);
