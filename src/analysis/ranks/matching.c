#include "analysis/ranks/matching.h"

void match_parts(struct roster *roster, bool by_starts)
{
    find_meetings(roster, by_starts);
    find_peers(roster);
}

uint32_t nearest_end(const struct series *series, int64_t time)
{
    size_t next = count_below(series->ends, series->count, time);
    return next - (next == series->count || (next && time_between(series->ends[next - 1], time) <
                                                         time_between(series->ends[next], time)));
}

uint32_t *sets_create(size_t count)
{
    uint32_t *sets = g_new(uint32_t, count);
    for (uint32_t i = 0; i < count; i++)
        sets[i] = i;
    return sets;
}

uint32_t set_of(uint32_t *sets, uint32_t item)
{
    while (sets[item] != item)
        item = sets[item] = sets[sets[item]];
    return item;
}

bool sets_join(uint32_t *sets, uint32_t a, uint32_t b)
{
    a = set_of(sets, a);
    b = set_of(sets, b);
    sets[MAX(a, b)] = MIN(a, b);
    return a != b;
}
