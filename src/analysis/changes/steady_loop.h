/* The loop by which a run is compared with another, and its steady iterations. */
#pragma once

#include "analysis/changes/instances.h"

/** How the other run's loop is marked. */
struct loop_hint {
    const char *marker; /* may be NULL */
    double operations;  /* on the GPUs, in one of its iterations */
};

struct steady_loop {
    const struct loop *loop; /* NULL if there is none with a complete iteration */
    struct loop *hinted;
    size_t held;                 /* iterations in the window */
    struct iteration_run steady; /* those without the warm-up and the last */
    double operations;
};

/**
 * Takes the hint's marker where it means the same as in the other run, unless the flags have
 * settled the loop. Fails only if --on marks nothing. Needs need_loop().
 */
bool steady_loop_init(struct steady_loop *found, struct selection *selection, struct loop_hint hint,
                      GError **error);
void steady_loop_deinit(struct steady_loop *found);

/** Whether two counts are near enough to be of the same loop, and not of one within the other. */
static inline bool is_same_level(double first, double second)
{
    return MAX(first, second) <= 1.25 * MIN(first, second) + 0.5;
}
