/* Sets of moments, as the union of half-open intervals. */
#pragma once

#include "base/error.h"
#include "base/guard.h"
#include "base/sort.h"

/** Starts as all zeros. Add to it, finish it, then read it: the items are sorted and apart. */
struct intervals {
    size_t count, capacity;
    struct interval *items;
    bool is_unsorted;
    bool has_last_instant; /* intervals_contain() also takes the very end of the last item */
    int64_t *before;       /* the length of the items before each; see intervals_index() */
};

void intervals_deinit(struct intervals *set);
void intervals_reserve(struct intervals *set, size_t capacity);

static inline void intervals_add(struct intervals *set, struct interval next)
{
    if (next.end <= next.start)
        return;
    if (set->count) {
        struct interval *last = &set->items[set->count - 1];
        if (next.start <= last->end && next.end >= last->start) {
            set->is_unsorted |= next.start < last->start;
            *last = (struct interval){MIN(last->start, next.start), MAX(last->end, next.end)};
            return;
        }
        set->is_unsorted |= next.start < last->start;
    }
    if (set->count == set->capacity)
        intervals_reserve(set, 2 * set->capacity + 2);
    set->items[set->count++] = next;
}

void intervals_finish(struct intervals *set);

/** Makes intervals_covered() logarithmic. Add nothing afterwards. */
void intervals_index(struct intervals *set);

int64_t intervals_length(const struct intervals *set);

/** From the first start to the last end; empty for an empty set. */
struct interval intervals_hull(const struct intervals *set);

/** The position of the first item that ends after `time`, or the count. */
size_t intervals_after(const struct intervals *set, int64_t time);

/** The same, and faster if it is close to `near`, an earlier answer. */
size_t intervals_after_near(const struct intervals *set, int64_t time, size_t near);

bool intervals_contain(const struct intervals *set, int64_t time);

/** How much of `range` is in the set. */
int64_t intervals_covered(const struct intervals *set, struct interval range);

/** The same for ranges that come nearly in order. `*near` starts as 0. */
int64_t intervals_covered_near(const struct intervals *set, struct interval range, size_t *near);

/** How much of `range` is in both sets. Fastest if `few` has few items within the range. */
int64_t intervals_covered_by_both(const struct intervals *few, const struct intervals *many,
                                  struct interval range);

/** The length of the intersection. */
int64_t intervals_shared(const struct intervals *a, const struct intervals *b);

/* These return a new, finished set. */
struct intervals intervals_union(const struct intervals *a, const struct intervals *b);
struct intervals intervals_intersection(const struct intervals *a, const struct intervals *b);
struct intervals intervals_difference(const struct intervals *a, const struct intervals *b);

/** Adds the finished `other` to the finished `set`. */
void intervals_include(struct intervals *set, const struct intervals *other);

static inline struct interval interval_clip(struct interval a, struct interval b)
{
    return (struct interval){MAX(a.start, b.start), MIN(a.end, b.end)};
}

/** Whether they overlap or meet. */
static inline bool interval_touches(struct interval a, struct interval b)
{
    return a.start <= b.end && a.end >= b.start;
}

/** From the earlier start to the later end. */
static inline struct interval interval_widen(struct interval a, struct interval b)
{
    return (struct interval){MIN(a.start, b.start), MAX(a.end, b.end)};
}

/** 0 if the end lies before the start. */
static inline int64_t interval_length(struct interval a)
{
    return a.end > a.start ? a.end - a.start : 0;
}

/** The `index`th of `parts` nearly equal pieces. */
static inline struct interval interval_part(struct interval whole, size_t index, size_t parts)
{
    __int128_t length = interval_length(whole);
    return (struct interval){whole.start + (int64_t)(length * index / parts),
                             whole.start + (int64_t)(length * (index + 1) / parts)};
}
