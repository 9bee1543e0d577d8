#include "reports/diff/judgement.h"

/** What was measured once has no interval, and runs of one program often differ by this much. */
#define LEAST_PCT_OF_ONE_MEASUREMENT 5.0

static struct growth growth_between(double before, double after)
{
    double percent = before > 0 && after > 0 ? 100 * (after - before) / before : NAN;
    return (struct growth){
        before, after, {percent, NAN, NAN, NAN, 1}, fabs(percent) >= LEAST_PCT_OF_ONE_MEASUREMENT};
}

static struct growth growth_of(struct side *const sides[SIDES], const char *measure)
{
    return growth_between(cell_number(side_time(sides[BEFORE], measure)),
                          cell_number(side_time(sides[AFTER], measure)));
}

/** One launch of each, as the user chose how many to profile. */
static struct growth growth_of_pairs(const GArray *pairs)
{
    double sums[SIDES] = {0};
    for (size_t i = 0; i < pairs->len; i++) {
        const struct kernel_pair *pair = &g_array_index(pairs, struct kernel_pair, i);
        double before = profiled_figure(pair->kernels[BEFORE], "duration_ns"),
               after = profiled_figure(pair->kernels[AFTER], "duration_ns");
        sums[BEFORE] += isnan(before + after) ? 0 : before;
        sums[AFTER] += isnan(before + after) ? 0 : after;
    }
    return growth_between(sums[BEFORE], sums[AFTER]);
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

struct judgement judgement_init(struct side *const sides[SIDES], const struct kernel_pairs *pairs)
{
    const struct side *before = sides[BEFORE], *after = sides[AFTER];
    struct judgement judgement = {"wall",
                                  .wall = growth_of(sides, "wall"),
                                  .iteration = {.estimate = NO_ESTIMATE},
                                  .loop_obstacle = why_loops_differ(sides),
                                  .rank_obstacle = why_ranks_differ(sides),
                                  .pairs = pairs};
    if (!judgement.loop_obstacle) {
        judgement.iteration = iteration_growth(&before->loop, &after->loop);
        judgement.wall.is_clear &= !is_within_loops_noise(&judgement, before);
        judgement.counts_differ =
            !before->is_steady && !before->steps && before->loop.held != after->loop.held;
    }
    judgement.growth = judgement.wall;
    if (side_count(before, "profiles") || side_count(after, "profiles")) {
        judgement.measure = pairs->pairs->len ? "duration" : "gpu_active";
        judgement.growth =
            pairs->pairs->len ? growth_of_pairs(pairs->pairs) : growth_of(sides, judgement.measure);
        judgement.growth.is_clear &= !is_mostly_unpaired(pairs);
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
