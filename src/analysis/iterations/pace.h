/* How long a loop's iterations take: warm-up, the usual time, drift and outliers. */
#pragma once

#include "analysis/iterations/loop.h"

/** The last iteration has no next start to run to, so it is in no figure, and at most a slow
 * outlier. */
struct pace {
    size_t warm_up; /* leading iterations that differ from the rest */
    size_t end;     /* the steady ones are those from `warm_up` up to this; at least one */
    int64_t median, p99, least, most;
    double mean;
    int64_t early, late; /* the medians of their first and last fifth; 0 if they are too few */
    bool drifts;         /* those differ by more than chance */
    size_t change;       /* the iteration at which most of that happens at once; or 0 */
    uint32_t *usual;     /* by iteration: the median one among its neighbours */
    bool *is_outlier;    /* against that */
    size_t outliers;
};

struct pace pace_init(const struct loop *loop);
void pace_deinit(struct pace *pace);

static inline int64_t iteration_length(const struct loop *loop, size_t index)
{
    return interval_length(loop->iterations[index].time);
}
