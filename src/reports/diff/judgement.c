#include "reports/diff/judgement.h"

/** What was measured once has no interval, and runs of one program often differ by this much. */
#define LEAST_PCT_OF_ONE_MEASUREMENT 5.0

static struct growth growth_of(struct side *const sides[SIDES], const char *measure)
{
    double before = cell_number(side_time(sides[BEFORE], measure)),
           after = cell_number(side_time(sides[AFTER], measure)),
           percent = before > 0 && after > 0 ? 100 * (after - before) / before : NAN;
    return (struct growth){
        before, after, {percent, NAN, NAN, NAN, 1}, fabs(percent) >= LEAST_PCT_OF_ONE_MEASUREMENT};
}

static struct growth iteration_growth(const struct side_loop *before, const struct side_loop *after)
{
    struct estimate estimate =
        estimate_alike((const struct likes *[]){before->batches, after->batches},
                       (size_t[]){before->batch_count, after->batch_count});
    bool is_clear = isnan(estimate.margin) ? fabs(estimate.percent) >= LEAST_PCT_OF_ONE_MEASUREMENT
                                           : is_beyond_noise(estimate);
    return (struct growth){before->mean, after->mean, estimate, is_clear};
}

/** The window scatters at least as much as the iterations in it. */
static bool is_within_loops_noise(const struct judgement *judgement, const struct side *before)
{
    double loop_time = before->loop.steady * before->loop.mean,
           window = cell_number(table_get(before->totals, 0, "wall"));
    return fabs(judgement->wall.estimate.percent) <=
           judgement->iteration.estimate.margin * MIN(loop_time / window, 1);
}

struct judgement judgement_init(struct side *const sides[SIDES])
{
    const struct side *before = sides[BEFORE], *after = sides[AFTER];
    struct judgement judgement = {
        "wall", .wall = growth_of(sides, "wall"), .iteration = {.estimate = NO_ESTIMATE},
        .loop_obstacle = why_loops_differ(sides), .rank_obstacle = why_ranks_differ(sides)};
    if (!judgement.loop_obstacle) {
        judgement.iteration = iteration_growth(&before->loop, &after->loop);
        judgement.wall.is_clear &= !is_within_loops_noise(&judgement, before);
        judgement.counts_differ =
            !before->is_steady && !before->steps && before->loop.held != after->loop.held;
    }
    judgement.growth = judgement.wall;
    if (side_count(before, "profiles") || side_count(after, "profiles")) {
        judgement.measure = "gpu_active";
        judgement.growth = growth_of(sides, judgement.measure);
    } else if (before->is_steady || judgement.counts_differ ||
               (judgement.iteration.is_clear && !judgement.wall.is_clear)) {
        judgement.measure = "iteration";
        judgement.growth = judgement.iteration;
    }
    return judgement;
}

void judgement_deinit(struct judgement *judgement)
{
    g_free(judgement->loop_obstacle);
    g_free(judgement->rank_obstacle);
}
