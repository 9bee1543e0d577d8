#include "base/intervals.h"

#include "base/memory.h"

void intervals_deinit(struct intervals *set)
{
    g_free(set->items);
    g_free(set->before);
    *set = (struct intervals){0};
}

void intervals_reserve(struct intervals *set, size_t capacity)
{
    if (capacity > set->capacity)
        set->items = array_resize(set->items, set->capacity = capacity, sizeof *set->items);
}

void intervals_finish(struct intervals *set)
{
    if (!set->is_unsorted)
        return;
    sort_intervals(set->items, set->count);
    size_t count = set->count;
    set->count = 0;
    set->is_unsorted = false;
    for (size_t i = 0; i < count; i++)
        intervals_add(set, set->items[i]);
}

void intervals_index(struct intervals *set)
{
    if (set->before)
        return;
    set->before = array_new(int64_t, set->count + 1);
    set->before[0] = 0;
    for (size_t i = 0; i < set->count; i++)
        set->before[i + 1] = set->before[i] + (set->items[i].end - set->items[i].start);
}

int64_t intervals_length(const struct intervals *set)
{
    if (set->before)
        return set->before[set->count];
    int64_t length = 0;
    for (size_t i = 0; i < set->count; i++)
        length += set->items[i].end - set->items[i].start;
    return length;
}

struct interval intervals_hull(const struct intervals *set)
{
    if (!set->count)
        return (struct interval){0, 0};
    return (struct interval){set->items[0].start, set->items[set->count - 1].end};
}

static size_t first_after(const struct intervals *set, int64_t time, size_t low, size_t high)
{
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (set->items[middle].end <= time)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

size_t intervals_after(const struct intervals *set, int64_t time)
{
    return first_after(set, time, 0, set->count);
}

size_t intervals_after_near(const struct intervals *set, int64_t time, size_t near)
{
    size_t low = near, high = near;
    for (size_t step = 1; high < set->count && set->items[high].end <= time; step *= 2) {
        low = high + 1;
        high = MIN(high + step, set->count);
    }
    for (size_t step = 1; low > 0 && set->items[low - 1].end > time; step *= 2) {
        high = low - 1;
        low -= MIN(step, low);
    }
    return first_after(set, time, low, high);
}

bool intervals_contain(const struct intervals *set, int64_t time)
{
    size_t i = intervals_after(set, time);
    return i < set->count ? set->items[i].start <= time
                          : set->has_last_instant && time == intervals_hull(set).end;
}

static int64_t covered_from(const struct intervals *set, struct interval range, size_t first)
{
    enum { WALK = 8 };
    int64_t covered = 0;
    for (size_t i = first; i < set->count && set->items[i].start < range.end; i++) {
        if (i == first + WALK && set->before) {
            size_t last = intervals_after(set, range.end);
            covered += set->before[last] - set->before[i];
            if ((i = last) == set->count)
                break;
        }
        covered += interval_length(interval_clip(set->items[i], range));
    }
    return covered;
}

int64_t intervals_covered(const struct intervals *set, struct interval range)
{
    return covered_from(set, range, intervals_after(set, range.start));
}

int64_t intervals_covered_near(const struct intervals *set, struct interval range, size_t *near)
{
    return covered_from(set, range, *near = intervals_after_near(set, range.start, *near));
}

int64_t intervals_covered_by_both(const struct intervals *few, const struct intervals *many,
                                  struct interval range)
{
    int64_t covered = 0;
    for (size_t i = intervals_after(few, range.start);
         i < few->count && few->items[i].start < range.end; i++)
        covered += intervals_covered(many, interval_clip(few->items[i], range));
    return covered;
}

/** Walks both sets at once. Adds the common parts to `common` unless that is NULL. */
static int64_t intersect(const struct intervals *a, const struct intervals *b,
                         struct intervals *common)
{
    int64_t length = 0;
    if (!a->count || !b->count)
        return 0;
    for (size_t i = intervals_after(a, b->items[0].start),
                j = intervals_after(b, a->items[0].start);
         i < a->count && j < b->count;) {
        struct interval part = interval_clip(a->items[i], b->items[j]);
        length += interval_length(part);
        if (common)
            intervals_add(common, part);
        bool a_ends_first = a->items[i].end < b->items[j].end;
        i += a_ends_first;
        j += !a_ends_first;
    }
    return length;
}

int64_t intervals_shared(const struct intervals *a, const struct intervals *b)
{
    return intersect(a, b, NULL);
}

struct intervals intervals_intersection(const struct intervals *a, const struct intervals *b)
{
    struct intervals common = {0};
    intersect(a, b, &common);
    return common;
}

struct intervals intervals_union(const struct intervals *a, const struct intervals *b)
{
    struct intervals both = {0};
    intervals_reserve(&both, a->count + b->count);
    for (size_t i = 0, j = 0; i < a->count || j < b->count;) {
        bool take_a = j == b->count || (i < a->count && a->items[i].start < b->items[j].start);
        intervals_add(&both, take_a ? a->items[i++] : b->items[j++]);
    }
    return both;
}

void intervals_include(struct intervals *set, const struct intervals *other)
{
    if (!other->count)
        return;
    struct intervals both = intervals_union(set, other);
    intervals_deinit(set);
    *set = both;
}

struct intervals intervals_difference(const struct intervals *a, const struct intervals *b)
{
    struct intervals rest = {0};
    for (size_t i = 0, j = 0; i < a->count; i++) {
        struct interval piece = a->items[i];
        for (; j < b->count && b->items[j].start < piece.end; j++) {
            intervals_add(&rest, (struct interval){piece.start, b->items[j].start});
            piece.start = MAX(piece.start, b->items[j].end);
            if (b->items[j].end > piece.end)
                break;
        }
        intervals_add(&rest, piece);
    }
    return rest;
}
