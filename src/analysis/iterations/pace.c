#include "analysis/iterations/pace.h"

#include <math.h>
#include <string.h>

enum { NEIGHBOURS = 15, MIN_JUDGED = 3, MIN_FOR_DRIFT = 20 };

#define ROBUST_DEVIATIONS (3.5 * 1.4826) /* in median absolute deviations */
#define LEAST_OUTLIER 0.1                /* of the usual time */
#define LEAST_DRIFT 0.05
#define MILLIONTHS 1e6

static int64_t *lengths_of(const struct loop *loop, size_t first, size_t end)
{
    int64_t *lengths = g_new(int64_t, end - first);
    for (size_t i = first; i < end; i++)
        lengths[i - first] = iteration_length(loop, i);
    return lengths;
}

static int64_t median_of(const struct loop *loop, size_t first, size_t end)
{
    size_t count = end - first;
    g_autofree int64_t *lengths = lengths_of(loop, first, end);
    int64_t upper = select_rank(lengths, count, count / 2),
            lower = select_rank(lengths, count, (count - 1) / 2);
    return lower + (upper - lower) / 2;
}

/** The iterations around one, by length. */
struct neighbours {
    uint32_t indexes[2 * NEIGHBOURS + 1];
    size_t count;
};

static void add_neighbour(struct neighbours *near, const struct loop *loop, uint32_t index)
{
    size_t place = near->count++;
    for (;
         place && iteration_length(loop, near->indexes[place - 1]) > iteration_length(loop, index);
         place--)
        near->indexes[place] = near->indexes[place - 1];
    near->indexes[place] = index;
}

static void drop_neighbour(struct neighbours *near, uint32_t index)
{
    size_t place = 0;
    while (near->indexes[place] != index)
        place++;
    memmove(near->indexes + place, near->indexes + place + 1,
            (--near->count - place) * sizeof *near->indexes);
}

/** A running median, so that neither drift nor a change of pace makes outliers. */
static void find_usual(const struct loop *loop, struct pace *pace)
{
    struct neighbours near = {0};
    size_t first = 0, end = 0, width = MIN(G_N_ELEMENTS(near.indexes), pace->end);
    for (size_t i = 0; i < pace->end; i++) {
        size_t wanted = MIN(i - MIN(i, NEIGHBOURS), pace->end - width);
        for (; first < wanted; first++)
            drop_neighbour(&near, first);
        for (; end < wanted + width; end++)
            add_neighbour(&near, loop, end);
        pace->usual[i] = near.indexes[(near.count - 1) / 2];
    }
}

/** As a share of the usual time. */
static double deviation_of(const struct loop *loop, const struct pace *pace, size_t index)
{
    int64_t usual = iteration_length(loop, pace->usual[index]);
    return fabs((double)(iteration_length(loop, index) - usual)) / (double)MAX(usual, 1);
}

/** Near either end all neighbours lie to one side, so drift alone sets an iteration apart. */
static double drift_to(const struct loop *loop, const struct pace *pace, size_t index)
{
    if (pace->end <= 3 * (size_t)NEIGHBOURS + 1)
        return 0;
    size_t centre = CLAMP(index, NEIGHBOURS, pace->end - 1 - NEIGHBOURS),
           further = index < centre ? centre + NEIGHBOURS : centre - NEIGHBOURS;
    int64_t usual = iteration_length(loop, pace->usual[centre]);
    return fabs((double)(iteration_length(loop, pace->usual[further]) - usual)) /
           (double)MAX(usual, 1) * fabs((double)index - (double)centre) / NEIGHBOURS;
}

/** Returns the median of deviation_of(). */
static double find_outliers(const struct loop *loop, struct pace *pace)
{
    g_autofree int64_t *deviations = g_new(int64_t, pace->end);
    for (size_t i = 0; i < pace->end; i++)
        deviations[i] = (int64_t)(MIN(deviation_of(loop, pace, i), MILLIONTHS) * MILLIONTHS);
    double usual = (double)select_rank(deviations, pace->end, pace->end / 2) / MILLIONTHS,
           limit = MAX(ROBUST_DEVIATIONS * usual, LEAST_OUTLIER);
    for (size_t i = 0; i < pace->end; i++) {
        bool differs = pace->end >= MIN_JUDGED &&
                       deviation_of(loop, pace, i) > limit + drift_to(loop, pace, i);
        if (differs && i == pace->warm_up)
            pace->warm_up++;
        else
            pace->outliers += pace->is_outlier[i] = differs;
    }
    size_t last = loop->count - 1;
    if (pace->end >= MIN_JUDGED) {
        pace->usual[last] = pace->usual[last - 1];
        pace->outliers += pace->is_outlier[last] =
            iteration_length(loop, last) > iteration_length(loop, pace->usual[last]) &&
            deviation_of(loop, pace, last) > limit + drift_to(loop, pace, last);
    }
    return usual;
}

static void find_drift(const struct loop *loop, struct pace *pace, double deviation)
{
    size_t count = pace->end - pace->warm_up, fifth = count / 5;
    if (count < MIN_FOR_DRIFT)
        return;
    pace->early = median_of(loop, pace->warm_up, pace->warm_up + fifth);
    pace->late = median_of(loop, pace->end - fifth, pace->end);
    /* The difference of two medians of n has a deviation of sqrt(pi / n) times the values'. */
    double chance = ROBUST_DEVIATIONS * deviation * sqrt(G_PI / (double)fifth);
    pace->drifts = fabs((double)(pace->late - pace->early)) >
                   MAX(chance, LEAST_DRIFT) * (double)MAX(pace->early, pace->late);
}

/** Two loops that follow each other can share their marker. */
static void find_change(const struct loop *loop, struct pace *pace)
{
    int64_t middle = pace->early + (pace->late - pace->early) / 2, balance = 0, least = 0;
    size_t change = pace->warm_up;
    for (size_t i = pace->warm_up; i < pace->end; i++) {
        balance += (iteration_length(loop, i) < middle) == (pace->early < middle) ? -1 : 1;
        change = balance < least ? i + 1 : change;
        least = MIN(least, balance);
    }
    size_t reach = MIN(NEIGHBOURS, (pace->end - pace->warm_up) / 10 + 1);
    if (change >= pace->warm_up + reach && change + reach <= pace->end &&
        ABS(median_of(loop, change, change + reach) - median_of(loop, change - reach, change)) >
            ABS(pace->late - pace->early) / 4 * 3)
        pace->change = change;
}

struct pace pace_init(const struct loop *loop)
{
    struct pace pace = {.end = MAX(loop->count - 1, 1),
                        .usual = g_new0(uint32_t, loop->count),
                        .is_outlier = g_new0(bool, loop->count)};
    find_usual(loop, &pace);
    double deviation = find_outliers(loop, &pace);
    size_t count = pace.end - pace.warm_up;
    g_autofree int64_t *lengths = lengths_of(loop, pace.warm_up, pace.end);
    pace.median = median_of(loop, pace.warm_up, pace.end);
    pace.p99 = select_rank(lengths, count, (99 * count + 99) / 100 - 1);
    pace.least = select_rank(lengths, count, 0);
    pace.most = select_rank(lengths, count, count - 1);
    pace.mean = (double)(loop->iterations[pace.end - 1].time.end -
                         loop->iterations[pace.warm_up].time.start) /
                (double)count;
    find_drift(loop, &pace, deviation);
    if (pace.drifts)
        find_change(loop, &pace);
    return pace;
}

void pace_deinit(struct pace *pace)
{
    g_free(pace->usual);
    g_free(pace->is_outlier);
}
