/* Stable sorts that take linear time on input that is nearly in order, as captures are. */
#pragma once

#include <glib.h>
#include <stddef.h>
#include <stdint.h>

/** Half-open, in nanoseconds. */
struct interval {
    int64_t start, end;
};

struct weighted {
    double value;
    int64_t weight;
};

void sort_weighted(struct weighted *items, size_t count); /* by value */
void sort_integers(int64_t *values, size_t count);
void sort_intervals(struct interval *intervals, size_t count); /* by start */

/** Orders row numbers by `ascending[row]`, then by `descending[row]`, which may be NULL. */
void sort_rows(uint32_t *rows, size_t count, const int64_t *ascending, const int64_t *descending);

/** The numbers 0 to count - 1, sorted as by sort_rows(). */
uint32_t *sorted_rows(size_t count, const int64_t *ascending, const int64_t *descending);

/** The value that sorting would put at `rank`. Leaves no larger value before it. */
int64_t select_rank(int64_t *values, size_t count, size_t rank);

/** How many of the ascending `values` are below `limit`. */
size_t count_below(const int64_t *values, size_t count, int64_t limit);

/** The same, with the equal ones, for structs that begin with an ascending uint64_t address. */
size_t count_starting_by(const GArray *items, uint64_t address);

/**
 * The first position from `first` to `end` at which `values[rows[position]]` is at least `limit`.
 * Those values must ascend. It searches outwards from `near`, so a close guess makes it fast.
 */
static inline size_t first_row_from(const int64_t *values, const uint32_t *rows, size_t first,
                                    size_t end, size_t near, int64_t limit)
{
    size_t low = near, high = near;
    for (size_t step = 1; high < end && values[rows[high]] < limit; step *= 2) {
        low = high + 1;
        high = MIN(high + step, end);
    }
    for (size_t step = 1; low > first && values[rows[low - 1]] >= limit; step *= 2) {
        high = low - 1;
        low -= MIN(step, low - first);
    }
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (values[rows[middle]] < limit)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}
