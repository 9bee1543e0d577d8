/*
 * Parallel groups that start together also end together, as the data groups do that one tensor
 * group releases. Their own members still agree far more closely, which tells them apart.
 */
#include "analysis/ranks/matching.h"

#include <math.h>

enum { SAMPLES = 48, MOST_GROUPS = 16, CLOSER = 3 };

/** For each series of a circle, its parts in the same few operations. */
struct lineup {
    size_t series, operations;
    struct interval *times; /* by series, then operation; an end of NO_VALUE if it lacks that */
};

static void lineup_deinit(struct lineup *lineup)
{
    g_free(lineup->times);
}

static struct lineup lineup_init(const struct roster *roster, const uint32_t *circle, size_t count,
                                 bool is_lenient)
{
    const struct series *first = roster_series(roster, circle[0]);
    struct lineup lineup = {count, MIN(first->count, SAMPLES),
                            g_new(struct interval, count * SAMPLES)};
    for (size_t op = 0; op < lineup.operations; op++) {
        uint32_t part = sampled_part(first, op, lineup.operations);
        for (size_t i = 0; i < count; i++) {
            uint32_t twin = twin_of(roster, part, roster_series(roster, circle[i]));
            lineup.times[i * SAMPLES + op] = is_in_step(roster, part, twin, is_lenient)
                                                 ? part_on_axis(roster, twin)
                                                 : (struct interval){0, NO_VALUE};
        }
    }
    return lineup;
}

/** How much the distance between their ends varies; infinite if too few are known. */
static double disagreement(const struct lineup *lineup, size_t a, size_t b)
{
    int64_t distances[SAMPLES];
    size_t count = 0;
    for (size_t op = 0; op < lineup->operations; op++) {
        int64_t one = lineup->times[a * SAMPLES + op].end,
                other = lineup->times[b * SAMPLES + op].end;
        if (one != NO_VALUE && other != NO_VALUE)
            distances[count++] = one - other;
    }
    if (count < FEW_OPERATIONS)
        return INFINITY;
    double median = (double)select_rank(distances, count, count / 2), sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += fabs((double)distances[i] - median);
    return sum / (double)count;
}

/** Numbers the series' groups, and returns how many there are; 1 unless all are of one size. */
static size_t divide(const struct lineup *lineup, uint32_t *groups)
{
    double least = INFINITY;
    for (size_t i = 1; i < lineup->series; i++)
        least = fmin(least, disagreement(lineup, 0, i));
    size_t leaders[MOST_GROUPS], sizes[MOST_GROUPS] = {0}, count = 0;
    for (size_t i = 0; i < lineup->series; i++) {
        size_t group = 0;
        while (group < count && disagreement(lineup, leaders[group], i) > CLOSER * least)
            group++;
        if (group == MOST_GROUPS)
            return 1;
        if (group == count)
            leaders[count++] = i;
        sizes[groups[i] = group]++;
    }
    for (size_t group = 0; group < count; group++)
        if (sizes[group] < 2 || sizes[group] != sizes[0])
            return 1;
    return count;
}

/** The parts of one collective, as on two machines, end closer together than they were ready. */
static bool wait_for_each_other(const struct lineup *lineup, const uint32_t *groups, size_t count)
{
    size_t compared = 0, tied = 0;
    for (size_t op = 0; op < lineup->operations; op++) {
        struct interval last[MOST_GROUPS];
        bool is_whole = true;
        for (size_t group = 0; group < count; group++)
            last[group] = (struct interval){NO_VALUE, NO_VALUE};
        for (size_t i = 0; i < lineup->series; i++) {
            struct interval time = lineup->times[i * SAMPLES + op], *own = &last[groups[i]];
            is_whole &= time.end != NO_VALUE;
            *own = (struct interval){MAX(own->start, time.start), MAX(own->end, time.end)};
        }
        for (size_t group = 1; group < count && is_whole; group++) {
            compared++;
            tied += time_between(last[group].start, last[0].start) / CLOSER >
                    time_between(last[group].end, last[0].end);
        }
    }
    return tied * 2 > compared;
}

bool form_one_group(const struct roster *roster, const uint32_t *series, size_t first_count,
                    size_t count)
{
    local(lineup) lineup = lineup_init(roster, series, count, true);
    g_autofree uint32_t *groups = g_new(uint32_t, count);
    for (size_t i = 0; i < count; i++)
        groups[i] = i >= first_count;
    return wait_for_each_other(&lineup, groups, 2);
}

static void split_circle(const struct roster *roster, const uint32_t *circle, size_t count,
                         uint32_t *circles)
{
    local(lineup) lineup = lineup_init(roster, circle, count, false);
    g_autofree uint32_t *groups = g_new(uint32_t, count);
    size_t found = divide(&lineup, groups);
    if (found < 2 || wait_for_each_other(&lineup, groups, found))
        return;
    uint32_t firsts[MOST_GROUPS];
    for (size_t i = count; i--;)
        firsts[groups[i]] = circle[i];
    for (size_t i = 0; i < count; i++)
        circles[circle[i]] = firsts[groups[i]];
}

void split_lockstep(const struct roster *roster, uint32_t *circles)
{
    size_t count = roster->series.count;
    g_autofree int64_t *keys = g_new(int64_t, count);
    for (uint32_t i = 0; i < count; i++)
        keys[i] = set_of(circles, i);
    g_autofree uint32_t *order = sorted_rows(count, keys, NULL);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && keys[order[end]] == keys[order[first]])
            end++;
        if (end - first >= 4)
            split_circle(roster, order + first, end - first, circles);
    }
}
