#include "analysis/series/series.h"

#include <math.h>

enum { SMALL_VALUES = 256 };

const int percentile_ranks[PERCENTILES] = {50, 90, 95, 99};

void weighted_samples_deinit(struct weighted_samples *samples)
{
    g_clear_pointer(&samples->items, g_array_unref);
    g_free(samples->small_weights);
    *samples = (struct weighted_samples){0};
}

static inline void add_item(struct weighted_samples *samples, struct weighted item)
{
    samples->sum += item.value;
    if (samples->count++ == SMALL_VALUES)
        samples->small_weights = g_new0(int64_t, SMALL_VALUES);
    int value = item.value >= 0 && item.value < SMALL_VALUES ? (int)item.value : 0;
    if (samples->small_weights && item.weight && value == item.value)
        samples->small_weights[value] = add_saturating(samples->small_weights[value], item.weight);
    else
        g_array_append_val(samples->items, item);
}

int64_t counter_end(struct trace *trace, const struct counter *counter)
{
    int64_t last = counter->time[counter->count - 1];
    if (counter->end != NO_VALUE)
        return MAX(counter->end, last);
    struct interval capture = trace_extent(trace);
    if (interval_length(capture) || counter->count < 2)
        return MAX(capture.end, last);
    /* With no spans there is no capture to end with, so the last period repeats. */
    return last + MIN(last - counter->time[counter->count - 2], MAX_TIME - last);
}

struct interval sample_interval(const struct counter *counter, size_t index, int64_t last_end)
{
    return (struct interval){counter->time[index],
                             index + 1 < counter->count ? counter->time[index + 1] : last_end};
}

bool selection_has_counter(const struct selection *selection, const struct counter *counter)
{
    return selection_has_gpu(selection, counter->gpu) &&
           selection_has_name(selection, trace_text(selection->trace, counter->name));
}

bool counter_take(const struct selection *selection, const struct counter *counter, size_t index,
                  struct interval *shown, int64_t *duration)
{
    *shown = sample_interval(
        counter, index, index + 1 < counter->count ? 0 : counter_end(selection->trace, counter));
    *duration = interval_length(*shown);
    if (!selection->has_window)
        return true;
    if (!window_take(&selection->window, selection->selector->edges, *shown, duration))
        return false;
    if (selection->selector->edges == EDGES_CLIP)
        *shown = interval_clip(*shown, intervals_hull(&selection->window));
    return true;
}

/** As window_take(), for a sample that lies near that piece of the window. */
static bool take_sample(const struct intervals *window, size_t piece, enum edges edges,
                        struct interval time, int64_t *weight)
{
    if (edges != EDGES_CLIP || !interval_length(time))
        return window_take(window, edges, time, weight);
    return (*weight = intervals_covered_near(window, time, &piece)) > 0;
}

void weighted_samples_add(struct weighted_samples *samples, const struct counter *counter,
                          int64_t last_end, const struct intervals *window, enum edges edges)
{
    if (!samples->items)
        samples->items = g_array_new(FALSE, FALSE, sizeof(struct weighted));
    size_t next = 0;
    for (size_t piece = 0; piece < (window ? window->count : 1); piece++) {
        struct interval range =
            window ? window->items[piece] : (struct interval){INT64_MIN, INT64_MAX};
        bool takes_end = window && window->has_last_instant && piece + 1 == window->count;
        if (next + 1 < counter->count && counter->time[next + 1] < range.start)
            next = count_below(counter->time, counter->count, range.start) - 1;
        for (; next < counter->count && counter->time[next] < range.end + takes_end; next++) {
            struct interval time = sample_interval(counter, next, last_end);
            struct weighted item = {counter->value[next], interval_length(time)};
            if (!window || take_sample(window, piece, edges, time, &item.weight))
                add_item(samples, item);
        }
    }
}

struct series_statistics weighted_statistics(struct weighted_samples *samples)
{
    struct series_statistics statistics = {0, 0, NAN, NAN, NAN, NAN, {NAN, NAN, NAN, NAN}};
    if (!samples->count)
        return statistics;
    g_autofree int64_t *small_weights = g_steal_pointer(&samples->small_weights);
    for (int value = 0; small_weights && value < SMALL_VALUES; value++)
        if (small_weights[value])
            g_array_append_vals(samples->items, &(struct weighted){value, small_weights[value]}, 1);
    size_t count = samples->items->len;
    sort_weighted((struct weighted *)samples->items->data, count);
    const struct weighted *items = (struct weighted *)samples->items->data;
    long double area = 0;
    for (size_t i = 0; i < count; i++) {
        statistics.duration = add_saturating(statistics.duration, items[i].weight);
        area += (long double)items[i].value * items[i].weight;
    }
    /* A lone sample has no period, yet it has a value. */
    bool is_timed = statistics.duration > 0;
    __int128_t total = is_timed ? statistics.duration : (int64_t)count, reached = 0;
    for (size_t i = 0, rank = 0; i < count; i++)
        for (reached += is_timed ? items[i].weight : 1;
             rank < PERCENTILES && reached * 100 >= total * percentile_ranks[rank];)
            statistics.percentile[rank++] = items[i].value;
    statistics.count = samples->count;
    statistics.sum = samples->sum;
    statistics.mean =
        is_timed ? (double)(area / statistics.duration) : samples->sum / (double)count;
    statistics.least = items[0].value;
    statistics.most = items[count - 1].value;
    return statistics;
}
