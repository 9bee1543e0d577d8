/* What the checks of a capture's health find. */
#pragma once

#include "base/keys.h"

enum check {
    CHECK_MISSING_WORK,
    CHECK_MISSING_LAUNCHES,
    CHECK_DROPPED_RECORDS,
    CHECK_GPU_CLOCK,
    CHECK_ROWS_WITHOUT_TIME,
    CHECK_UNDECODED_EVENTS,
    CHECK_UNKNOWN_TABLE,
    CHECK_INCOMPLETE_RECORDING,
    CHECKS,
};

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
