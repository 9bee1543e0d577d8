#include "table/distribution.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "base/sort.h"

#include <math.h>

enum { KEPT_BITS = 11 };

void distribution_deinit(struct distribution *distribution)
{
    g_free(distribution->values);
    g_free(distribution->times);
    g_free(distribution->bins);
    *distribution = (struct distribution){0};
}

void distribution_destroy(struct distribution *distribution)
{
    if (distribution)
        distribution_deinit(distribution);
    g_free(distribution);
}

void distribution_grow(struct distribution *distribution)
{
    distribution->capacity = 2 * distribution->capacity + 2;
    distribution->values =
        array_resize(distribution->values, distribution->capacity, sizeof(int64_t));
}

void distribution_add_times(struct distribution *distribution, int64_t value, int64_t times)
{
    size_t last = distribution->value_count, capacity = distribution->capacity;
    distribution_add(distribution, value);
    if (!distribution->times && times == 1)
        return;
    size_t known = distribution->times ? last : 0;
    if (!distribution->times || distribution->capacity != capacity)
        distribution->times =
            array_resize(distribution->times, distribution->capacity, sizeof(int64_t));
    while (known < last)
        distribution->times[known++] = 1;
    distribution->times[last] = times;
}

static inline int64_t times_at(const struct distribution *distribution, size_t index)
{
    return distribution->times ? distribution->times[index] : 1;
}

/** Reorders the values. */
static double plain_median(int64_t *values, size_t count)
{
    int64_t upper = select_rank(values, count, count / 2), lower = count % 2 ? upper : INT64_MIN;
    for (size_t i = 0; count % 2 == 0 && i < count / 2; i++)
        lower = MAX(lower, values[i]);
    return (double)((__int128_t)lower + upper) / 2;
}

static double weighted_median(const struct distribution *distribution)
{
    g_autofree uint32_t *order = sorted_rows(distribution->value_count, distribution->values, NULL);
    __int128_t both = 0;
    int64_t passed = 0;
    const uint32_t *next = order;
    for (int64_t upper = 0; upper < 2; upper++) {
        while (passed <= (distribution->count - 1 + upper) / 2)
            passed += distribution->times[*next++];
        both += distribution->values[next[-1]];
    }
    return (double)both / 2;
}

void distribution_settle(struct distribution *distribution)
{
    int64_t *values = distribution->values, least = INT64_MAX, most = INT64_MIN, count = 0;
    size_t length = distribution->value_count;
    if (distribution->count || !length)
        return;
    __int128_t total = 0;
    for (size_t i = 0; i < length; i++) {
        count += times_at(distribution, i);
        total += (__int128_t)values[i] * times_at(distribution, i);
        least = MIN(least, values[i]);
        most = MAX(most, values[i]);
    }
    double mean = (double)total / (double)count, squares = 0;
    for (size_t i = 0; i < length; i++)
        squares += ((double)values[i] - mean) * ((double)values[i] - mean) *
                   (double)times_at(distribution, i);

    distribution->count = count;
    distribution->total = total > INT64_MAX || total < -INT64_MAX ? INT64_MAX : (int64_t)total;
    distribution->least = least;
    distribution->most = most;
    distribution->median =
        distribution->times ? weighted_median(distribution) : plain_median(values, length);
    distribution->mean = mean;
    distribution->squares = squares;
}

/** The middle of the values that share its leading bits. Rounding twice changes nothing. */
static int64_t rounded(int64_t value)
{
    int dropped = value > 0 ? 64 - __builtin_clzll(value) - KEPT_BITS : 0;
    return dropped <= 0 ? value : value >> dropped << dropped | INT64_C(1) << (dropped - 1);
}

static void append_bin(struct distribution *distribution, struct bin bin)
{
    if (distribution->bin_count &&
        distribution->bins[distribution->bin_count - 1].value == bin.value)
        distribution->bins[distribution->bin_count - 1].count += bin.count;
    else
        distribution->bins[distribution->bin_count++] = bin;
}

static void bound_bins(struct distribution *distribution)
{
    size_t count = distribution->bin_count;
    if ((distribution->is_rounded |= count > MAX_EXACT_VALUES)) {
        distribution->bin_count = 0;
        for (size_t i = 0; i < count; i++)
            append_bin(distribution, (struct bin){rounded(distribution->bins[i].value),
                                                  distribution->bins[i].count});
    }
    distribution->bins = g_renew(struct bin, distribution->bins, distribution->bin_count);
}

void distribution_compact(struct distribution *distribution)
{
    if (!distribution->values)
        return;
    distribution_settle(distribution);
    size_t length = distribution->value_count;
    g_autofree uint32_t *order =
        distribution->times ? sorted_rows(length, distribution->values, NULL) : NULL;
    if (!order)
        sort_integers(distribution->values, length);
    distribution->bins = g_new(struct bin, length);
    for (size_t i = 0; i < length; i++) {
        size_t at = order ? order[i] : i;
        append_bin(distribution,
                   (struct bin){distribution->values[at], times_at(distribution, at)});
    }
    g_clear_pointer(&distribution->times, g_free);
    g_clear_pointer(&distribution->values, g_free);
    distribution->value_count = distribution->capacity = 0;
    bound_bins(distribution);
}

static double binned_value(const struct distribution *distribution, int64_t rank)
{
    const struct bin *bin = distribution->bins;
    while ((rank -= bin->count) >= 0)
        bin++;
    return (double)CLAMP(bin->value, distribution->least, distribution->most);
}

static void merge_bins(struct distribution *into, const struct distribution *from)
{
    g_autofree struct bin *own = into->bins;
    size_t own_count = into->bin_count;
    into->bins = g_new(struct bin, own_count + from->bin_count);
    into->bin_count = 0;
    for (size_t i = 0, j = 0; i < own_count || j < from->bin_count;) {
        bool take_own =
            j == from->bin_count || (i < own_count && own[i].value < from->bins[j].value);
        append_bin(into, take_own ? own[i++] : from->bins[j++]);
    }
    into->is_rounded |= from->is_rounded;
    bound_bins(into);
}

void distribution_merge(struct distribution *into, struct distribution *from)
{
    if (!into->count && !from->count) {
        for (size_t i = 0; i < from->value_count; i++)
            distribution_add_times(into, from->values[i], times_at(from, i));
        return;
    }
    distribution_compact(into);
    distribution_compact(from);
    if (!from->count)
        return;
    merge_bins(into, from);
    double own = (double)into->count, other = (double)from->count, step = from->mean - into->mean;
    into->squares += from->squares + step * step * own * other / (own + other);
    into->least = into->count ? MIN(into->least, from->least) : from->least;
    into->most = into->count ? MAX(into->most, from->most) : from->most;
    into->count += from->count;
    into->total = add_saturating(into->total, from->total);
    into->mean = (double)into->total / (double)into->count;
    into->median =
        (binned_value(into, (into->count - 1) / 2) + binned_value(into, into->count / 2)) / 2;
}

double distribution_deviation(const struct distribution *distribution)
{
    return distribution->count > 1 ? sqrt(distribution->squares / (double)(distribution->count - 1))
                                   : 0;
}
