/* Whether the second run is slower, and by what measure that is said. */
#pragma once

#include "reports/diff/pairs.h"

struct growth {
    double before, after;     /* in ns */
    struct estimate estimate; /* without a margin if it was measured once */
    bool is_clear;            /* it is not within noise */
};

struct judgement {
    const char *measure;  /* wall or iteration; of profiles duration, or gpu_active */
    struct growth growth; /* of that */
    struct growth wall, iteration;
    char *loop_obstacle; /* why `iteration` is unknown; or NULL */
    char *rank_obstacle; /* see why_ranks_differ() */
    const struct kernel_pairs *pairs;
    bool counts_differ; /* the sides' totals are those of different numbers of iterations */
};

struct judgement judgement_init(struct side *const sides[SIDES], const struct kernel_pairs *pairs);
void judgement_deinit(struct judgement *judgement);

static inline bool is_per_iteration(const struct judgement *judgement)
{
    return g_str_equal(judgement->measure, "iteration");
}
