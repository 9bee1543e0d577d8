/* A profile's launches, grouped by kernel. */
#pragma once

#include "select/pm_selection.h"

/** The launches of one kernel with one grid and block on one model of GPU. */
struct kernel_group {
    size_t typical; /* the number of the launch with the median duration, which stands for all */
    size_t count;
    int64_t total, shortest, longest; /* of the durations; NO_VALUE if none was measured */
};

/** Of struct kernel_group, by their total time and then by their first launch. */
GArray *group_kernels(const struct pm_selection *pm);
