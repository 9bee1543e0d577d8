#include "timeline/lod_series.h"

#include "analysis/series/series.h"
#include "base/memory.h"
#include "base/parallel.h"

#include <math.h>

enum { SERIES_BLOCK = 64 };

struct series_block {
    double least, most, area;
    int64_t duration;
};

#define EMPTY_BLOCK ((struct series_block){INFINITY, -INFINITY})

static inline void block_merge(struct series_block *block, struct series_block part)
{
    *block = (struct series_block){MIN(block->least, part.least), MAX(block->most, part.most),
                                   block->area + part.area, block->duration + part.duration};
}

static inline void block_add(struct series_block *block, double value, int64_t duration)
{
    if (duration > 0 && isfinite(value))
        block_merge(block, (struct series_block){value, value, value * (double)duration, duration});
}

static void series_destroy(void *pointer)
{
    struct lod_series *series = pointer;
    g_free(series->time);
    g_free(series->value);
    g_free(series->blocks);
    g_free(series);
}

static struct lod_series *add_series(GPtrArray *all, struct lod_series description)
{
    struct lod_series *series = g_new(struct lod_series, 1);
    *series = description;
    g_ptr_array_add(all, series);
    return series;
}

/** The value from `time` on. A time before the last step's counts as that. */
static inline void step(struct lod_series *series, int64_t time, double value)
{
    if (series->count && time <= series->time[series->count - 1]) {
        series->value[series->count - 1] = value;
        return;
    }
    if (series->count == series->capacity) {
        series->capacity = MAX(4 * series->capacity, SERIES_BLOCK);
        series->time = array_resize(series->time, series->capacity, sizeof(int64_t));
        series->value = array_resize(series->value, series->capacity, sizeof(double));
    }
    series->time[series->count] = time;
    series->value[series->count++] = value;
}

static void finish(struct lod_series *series, int64_t end)
{
    step(series, end, NAN);
    series->count--;
    series->blocks = array_new(struct series_block, series->count / SERIES_BLOCK + 1);
    struct series_block whole = EMPTY_BLOCK;
    for (size_t first = 0; first < series->count; first += SERIES_BLOCK) {
        struct series_block block = EMPTY_BLOCK;
        for (size_t i = first; i < MIN(first + SERIES_BLOCK, series->count); i++)
            block_add(&block, series->value[i], series->time[i + 1] - series->time[i]);
        series->blocks[first / SERIES_BLOCK] = block;
        block_merge(&whole, block);
    }
    series->least = whole.duration ? whole.least : 0;
    series->most = whole.duration ? whole.most : 0;
}

static void fill_gpu(const struct lod *lod, struct lod_series *series)
{
    local(intervals) busy = {0};
    for (size_t number = GPU_KINDS; number-- > 0;) {
        const struct lod_kind *kind = &lod->kinds[number];
        local(intervals) own = {0};
        for (size_t i = 0; i < kind->spans.count; i++)
            if (lod->places[kind->spans.track[kind->order[i]]].gpu == series->gpu)
                intervals_add(&own, span_interval(&kind->spans, kind->order[i]));
        intervals_finish(&own);
        intervals_include(&busy, &own);
    }
    step(series, MIN(lod->capture.start, busy.count ? busy.items[0].start : INT64_MAX), 0);
    for (size_t i = 0; i < busy.count; i++) {
        step(series, busy.items[i].start, 100);
        step(series, busy.items[i].end, 0);
    }
}

static void fill_cores(const struct lod *lod, struct lod_series *series)
{
    const struct lod_kind *kind = &lod->kinds[KIND_CPU];
    g_autofree int64_t *starts = array_new(int64_t, kind->spans.count);
    g_autofree int64_t *ends = array_new(int64_t, kind->spans.count);
    size_t count = 0;
    for (size_t i = 0; i < kind->spans.count; i++) {
        uint32_t row = kind->order[i];
        if (series->pid != NO_VALUE && lod->places[kind->spans.track[row]].pid != series->pid)
            continue;
        starts[count] = kind->spans.start[row];
        ends[count++] = kind->spans.end[row];
    }
    sort_integers(ends, count);
    step(series, MIN(lod->capture.start, count ? starts[0] : INT64_MAX), 0);
    for (size_t begun = 0, ended = 0; ended < count;) {
        int64_t time =
            begun < count && starts[begun] <= ends[ended] ? starts[begun++] : ends[ended++];
        step(series, time, (double)(begun - ended));
    }
}

struct series_filling {
    const struct lod *lod;
    GPtrArray *all;
};

static bool fill_from_spans(void *context, unsigned worker G_GNUC_UNUSED, size_t index,
                            GError **error G_GNUC_UNUSED)
{
    const struct series_filling *filling = context;
    struct lod_series *series = filling->all->pdata[index];
    (series->role == SERIES_GPU_BUSY ? fill_gpu : fill_cores)(filling->lod, series);
    finish(series, filling->lod->capture.end);
    return true;
}

static void add_metrics(struct trace *trace, GPtrArray *all)
{
    const GPtrArray *counters = trace_counters(trace);
    g_autofree int64_t *starts = g_new(int64_t, counters->len + 1);
    g_autofree uint32_t *series_of = g_new(uint32_t, counters->len + 1);
    local(keys) known = {2};
    size_t first = all->len;
    for (size_t i = 0; i < counters->len; i++) {
        const struct counter *counter = counters->pdata[i];
        int64_t gpu = counter->source == COUNTER_PM ? NO_VALUE : counter->gpu;
        starts[i] = counter->time[0];
        series_of[i] = first + keys_add(&known, KEY(gpu, counter->name));
        if (series_of[i] == all->len)
            add_series(all, (struct lod_series){SERIES_METRIC, gpu, NO_VALUE, counter});
    }
    g_autofree uint32_t *by_start = sorted_rows(counters->len, starts, NULL);
    for (size_t i = 0; i < counters->len; i++) {
        const struct counter *counter = counters->pdata[by_start[i]];
        struct lod_series *series = all->pdata[series_of[by_start[i]]];
        for (size_t sample = 0; sample < counter->count; sample++)
            step(series, counter->time[sample], counter->value[sample]);
        step(series, counter_end(trace, counter), NAN);
    }
    for (size_t i = first; i < all->len; i++)
        finish(all->pdata[i], INT64_MIN);
}

/**
 * Of several levels at one time, the highest is drawn for a nanosecond, so that the graph reaches
 * the peak. What a pool reserved is unknown until its first event.
 */
static void add_memory(GPtrArray *all, const struct memory_account *account, enum series_role role,
                       struct interval capture)
{
    struct lod_series *series =
        add_series(all, (struct lod_series){role, account->gpu, account->pid, NULL, account});
    if (role == SERIES_MEMORY && capture.start < level_at(account, 1)->time)
        step(series, capture.start, (double)level_at(account, 0)->used);
    int64_t highest = 0, time = 0;
    for (size_t i = 1; i < account->levels->len; i++) {
        const struct use_level *level = level_at(account, i);
        int64_t bytes = role == SERIES_MEMORY ? level->used : level->reserved;
        highest = i > 1 && level->time == time ? MAX(highest, bytes) : bytes;
        time = level->time;
        if (i + 1 < account->levels->len && level[1].time == time)
            continue;
        step(series, time, (double)highest);
        if (bytes < highest)
            step(series, time + 1, (double)bytes);
    }
    finish(series, MAX(capture.end, time + 1));
}

GPtrArray *lod_series_create_all(struct trace *trace, const struct lod *lod)
{
    GPtrArray *all = g_ptr_array_new_with_free_func(series_destroy);
    local(keys) known = {2};
    for (size_t i = 0; i < lod->track_count; i++) {
        const struct track *place = &lod->tracks[i].place;
        size_t kind = lod->tracks[i].kind->spans.kind;
        if (kind < GPU_KINDS && place->gpu != NO_VALUE &&
            keys_add(&known, KEY(SERIES_GPU_BUSY, place->gpu)) == all->len)
            add_series(all, (struct lod_series){SERIES_GPU_BUSY, place->gpu, NO_VALUE});
        if (kind == KIND_CPU && keys_add(&known, KEY(SERIES_CORES, NO_VALUE)) == all->len)
            add_series(all, (struct lod_series){SERIES_CORES, NO_VALUE, NO_VALUE});
        if (kind == KIND_CPU && keys_add(&known, KEY(SERIES_CORES, place->pid)) == all->len)
            add_series(all, (struct lod_series){SERIES_CORES, NO_VALUE, place->pid});
    }
    parallel_for(all->len, fill_from_spans, &(struct series_filling){lod, all}, NULL);
    add_metrics(trace, all);
    const GArray *accounts = memory_accounts(trace);
    for (size_t i = 0; i < accounts->len; i++) {
        const struct memory_account *account = &g_array_index(accounts, struct memory_account, i);
        add_memory(all, account, SERIES_MEMORY, lod->capture);
        if (account->has_pools)
            add_memory(all, account, SERIES_RESERVED_MEMORY, lod->capture);
    }
    return all;
}

void lod_series_levels(const struct lod_series *series, struct lod_grid grid,
                       struct lod_level *levels)
{
    const int64_t *time = series->time;
    size_t i = count_below(time + 1, series->count, grid.start + 1);
    for (size_t number = 0; number < grid.count; number++) {
        struct interval bucket = {lod_grid_edge(grid, number), lod_grid_edge(grid, number + 1)};
        struct series_block sum = EMPTY_BLOCK;
        while (i < series->count && time[i] < bucket.end) {
            if (i % SERIES_BLOCK == 0 && i + SERIES_BLOCK <= series->count &&
                time[i] >= bucket.start && time[i + SERIES_BLOCK] <= bucket.end) {
                block_merge(&sum, series->blocks[i / SERIES_BLOCK]);
                i += SERIES_BLOCK;
                continue;
            }
            struct interval held = interval_clip(bucket, (struct interval){time[i], time[i + 1]});
            block_add(&sum, series->value[i], interval_length(held));
            if (time[i + 1] > bucket.end)
                break;
            i++;
        }
        levels[number] = sum.duration ? (struct lod_level){(float)sum.least, (float)sum.most,
                                                           (float)(sum.area / (double)sum.duration)}
                                      : (struct lod_level){NAN, NAN, NAN};
    }
}
