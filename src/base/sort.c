#include "base/sort.h"

#include "base/memory.h"

#include <string.h>

#define ALWAYS_INLINE static inline __attribute__((always_inline))

enum { SHORT_RUN = 16, MAX_ITEM_SIZE = 16 };

struct sort_keys {
    const int64_t *ascending, *descending;
};

/* Constant at each call and passed by value, so the compiler makes one sort per item type. */
struct order {
    size_t size;
    bool (*less)(const void *a, const void *b, struct sort_keys keys);
    struct sort_keys keys;
};

ALWAYS_INLINE void insertion_sort(char *items, size_t count, struct order order)
{
    size_t size = order.size;
    for (char *next = items + size; next < items + count * size; next += size) {
        _Alignas(int64_t) char item[MAX_ITEM_SIZE];
        memcpy(item, next, size);
        char *place = next;
        for (; place > items && order.less(item, place - size, order.keys); place -= size)
            memcpy(place, place - size, size);
        memcpy(place, item, size);
    }
}

/** Moves only the items that are out of place, which makes ordered stretches free. */
ALWAYS_INLINE void merge(char *items, size_t middle, size_t count, char *spare, struct order order)
{
    size_t size = order.size, low = 0;
    char *right = items + middle * size, *right_end = items + count * size;
    if (!order.less(right, right - size, order.keys))
        return;
    for (size_t high = middle - 1; low < high;) {
        size_t probe = (low + high) / 2;
        if (order.less(right, items + probe * size, order.keys))
            high = probe;
        else
            low = probe + 1;
    }
    char *out = items + low * size, *left = spare, *left_end = spare + (middle - low) * size;
    memcpy(spare, out, left_end - left);
    for (; left < left_end && right < right_end; out += size) {
        bool take_right = order.less(right, left, order.keys);
        memcpy(out, take_right ? right : left, size);
        right += take_right ? size : 0;
        left += take_right ? 0 : size;
    }
    memcpy(out, left, left_end - left);
}

ALWAYS_INLINE void merge_sort(void *items, size_t count, struct order order)
{
    for (size_t i = 0; i < count; i += SHORT_RUN)
        insertion_sort((char *)items + i * order.size, MIN(SHORT_RUN, count - i), order);
    if (count <= SHORT_RUN)
        return;
    g_autofree char *spare = g_malloc_n(count, order.size);
    for (size_t run = SHORT_RUN; run < count; run *= 2)
        for (size_t i = 0; i + run < count; i += 2 * run)
            merge((char *)items + i * order.size, run, MIN(2 * run, count - i), spare, order);
}

ALWAYS_INLINE int64_t first_integer(const void *item)
{
    int64_t value;
    memcpy(&value, item, sizeof value);
    return value;
}

static inline bool integer_less(const void *a, const void *b, struct sort_keys keys G_GNUC_UNUSED)
{
    return first_integer(a) < first_integer(b);
}

static inline bool real_less(const void *a, const void *b, struct sort_keys keys G_GNUC_UNUSED)
{
    double x, y;
    memcpy(&x, a, sizeof x);
    memcpy(&y, b, sizeof y);
    return x < y;
}

static inline bool row_less(const void *a, const void *b, struct sort_keys keys)
{
    uint32_t x, y;
    memcpy(&x, a, sizeof x);
    memcpy(&y, b, sizeof y);
    if (keys.ascending[x] != keys.ascending[y] || !keys.descending)
        return keys.ascending[x] < keys.ascending[y];
    return keys.descending[x] > keys.descending[y];
}

void sort_weighted(struct weighted *items, size_t count)
{
    merge_sort(items, count, (struct order){sizeof *items, real_less});
}

void sort_integers(int64_t *values, size_t count)
{
    merge_sort(values, count, (struct order){sizeof *values, integer_less});
}

void sort_intervals(struct interval *intervals, size_t count)
{
    merge_sort(intervals, count, (struct order){sizeof *intervals, integer_less});
}

void sort_rows(uint32_t *rows, size_t count, const int64_t *ascending, const int64_t *descending)
{
    size_t ordered = 1;
    while (ordered < count && ascending[rows[ordered - 1]] < ascending[rows[ordered]])
        ordered++;
    if (ordered < count)
        merge_sort(rows, count, (struct order){sizeof *rows, row_less, {ascending, descending}});
}

uint32_t *sorted_rows(size_t count, const int64_t *ascending, const int64_t *descending)
{
    uint32_t *rows = array_new(uint32_t, count);
    for (size_t row = 0; row < count; row++)
        rows[row] = row;
    sort_rows(rows, count, ascending, descending);
    return rows;
}

/** Moves the values below `limit` to the front, with no branch to mispredict. */
static size_t partition(int64_t *values, size_t count, int64_t limit, bool or_equal)
{
    size_t below = 0;
    for (size_t i = 0; i < count; i++) {
        int64_t value = values[i];
        values[i] = values[below];
        values[below] = value;
        below += (value < limit) | (or_equal & (value == limit));
    }
    return below;
}

int64_t select_rank(int64_t *values, size_t count, size_t rank)
{
    /* After too many bad pivots, sorting keeps the worst case at n log n. */
    for (int tries = 64; count > SHORT_RUN && tries > 0; tries--) {
        int64_t sample[] = {values[count / 7], values[count / 2], values[count - 1 - count / 5]};
        int64_t pivot = CLAMP(sample[0], MIN(sample[1], sample[2]), MAX(sample[1], sample[2]));
        size_t below = partition(values, count, pivot, false);
        if (rank < below) {
            count = below;
            continue;
        }
        if (below < count / 4) {
            below += partition(values + below, count - below, pivot, true);
            if (rank < below)
                return pivot;
        }
        values += below;
        count -= below;
        rank -= below;
    }
    sort_integers(values, count);
    return values[rank];
}

size_t count_below(const int64_t *values, size_t count, int64_t limit)
{
    size_t low = 0;
    while (low < count) {
        size_t middle = low + (count - low) / 2;
        if (values[middle] < limit)
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}

size_t count_starting_by(const GArray *items, uint64_t address)
{
    size_t low = 0, size = g_array_get_element_size((GArray *)items);
    for (size_t high = items->len; low < high;) {
        size_t middle = (low + high) / 2;
        if ((uint64_t)first_integer(items->data + middle * size) <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}
