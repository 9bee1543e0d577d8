/* GPU and SoC metrics: per GPU, over time, and during kernels or ranges. */
#include "reports/report.h"

#include "analysis/series/series.h"
#include "model/ranges.h"
#include "select/pm_selection.h"

#include <string.h>

#define GPU_METRIC                                              \
    {"gpu", COLUMN_ID, "The GPU; empty for the SoC's metrics"}, \
        {"bus", COLUMN_TEXT, .flags = OPTIONAL},                \
    {                                                           \
        "metric", COLUMN_TEXT                                   \
    }
#define STATISTICS                                                                              \
    {"samples", COLUMN_COUNT}, {"mean", COLUMN_REAL, "Each sample weighs as long as it holds"}, \
        {"min", COLUMN_REAL}, {"max", COLUMN_REAL},                                             \
        {"p50", COLUMN_REAL, "Percentiles, by time too"}, {"p90", COLUMN_REAL},                 \
        {"p95", COLUMN_REAL},                                                                   \
    {                                                                                           \
        "p99", COLUMN_REAL                                                                      \
    }
#define UNIT                                                                              \
    {                                                                                     \
        "unit", COLUMN_TEXT, "Of the values; empty if it is not known", .flags = OPTIONAL \
    }
#define CAPTION "The mean and the percentiles weigh each sample by the time until the next."

static const struct table_spec statistics_table = {
    NULL, "Metrics", CAPTION, (const struct column[]){GPU_METRIC, STATISTICS, UNIT, {0}}};

static const struct table_spec series_table = {"gpu_metrics", "Metrics, sample by sample", NULL,
                                               (const struct column[]){GPU_METRIC,
                                                                       {"start_ns", COLUMN_TIME},
                                                                       {"end_ns", COLUMN_TIME},
                                                                       {"value", COLUMN_REAL},
                                                                       UNIT,
                                                                       {0}},
                                               TABLE_STREAMED};

static const struct table_spec by_name_table = {
    "gpu_metrics", "Metrics by name",
    CAPTION " Metrics cover the whole GPU, so other work at the same time counts too.",
    (const struct column[]){
        GPU_METRIC, STATISTICS, {"active_ns", COLUMN_DURATION}, {"name", COLUMN_TEXT}, UNIT, {0}},
    TABLE_STREAMED};

/** The counters of one metric on one GPU; a GPU can have several typeIds. */
struct metric {
    const struct counter *first;
    GPtrArray *counters;
};

static void metric_deinit(void *metric)
{
    g_ptr_array_unref(((struct metric *)metric)->counters);
}

static GArray *choose_metrics(struct run *run, const GRegex *pattern)
{
    const GPtrArray *counters = trace_counters(run->trace);
    GArray *metrics = g_array_new(FALSE, FALSE, sizeof(struct metric));
    g_array_set_clear_func(metrics, metric_deinit);
    local(keys) known = {2};
    for (size_t i = 0; i < counters->len; i++) {
        struct counter *counter = counters->pdata[i];
        if ((run->query->report->data && counter->source != COUNTER_SOC) ||
            !selection_has_gpu(run->selection, counter->gpu) ||
            (pattern && !g_regex_match(pattern, trace_text(run->trace, counter->name), 0, NULL)))
            continue;
        uint32_t number = keys_add(&known, KEY(counter->gpu, counter->name));
        if (number == metrics->len)
            g_array_append_vals(metrics, &(struct metric){counter, g_ptr_array_new()}, 1);
        g_ptr_array_add(g_array_index(metrics, struct metric, number).counters, counter);
    }
    return metrics;
}

static void describe_metric(struct run *run, const struct counter *counter, struct cell *cells)
{
    const struct gpu *device = trace_gpu(run->trace, counter->gpu);
    cells[0] = integer_cell(counter->gpu);
    cells[1] = device ? string_cell(run, device->bus) : NULL_CELL;
    cells[2] = string_cell(run, counter->name);
}

/** The launch that a counter was sampled for; NULL if it covers the whole capture. */
static const struct profiled_launch *launch_of(const struct run *run, const struct counter *counter)
{
    return counter->source == COUNTER_PM ? profiled_launch(run->trace->profile, counter->launch)
                                         : NULL;
}

/** The selection's window or NULL; or, if that is a profiled kernel, its time in `replayed`. */
static const struct intervals *window_of(const struct run *run, const struct counter *counter,
                                         struct intervals *replayed)
{
    const struct profiled_launch *launch = launch_of(run, counter);
    if (!launch || !pm_window_is_kernel(run->selection, launch))
        return run->selection->has_window ? &run->selection->window : NULL;
    *replayed = pm_kernel_time(pass_of_counter(launch, counter));
    return replayed;
}

/** A profiled kernel's samples come from a replay, in which it did not last as long as its span. */
static void add_while_running(const struct run *run, struct weighted_samples *samples,
                              const struct counter *counter, const struct intervals *spans)
{
    const struct selection *selection = run->selection;
    const struct profiled_launch *launch = launch_of(run, counter);
    if (!launch) {
        weighted_samples_add(samples, counter, counter_end(run->trace, counter), spans, EDGES_CLIP);
        return;
    }
    if (!intervals_covered(spans, launch_span(launch)))
        return;
    local(intervals) time = pm_kernel_time(pass_of_counter(launch, counter));
    if (selection->has_window && selection->selector->edges == EDGES_CLIP &&
        !pm_window_is_kernel(selection, launch)) {
        local(intervals) whole = time;
        time = intervals_intersection(&whole, &selection->window);
    }
    weighted_samples_add(samples, counter, counter->end, &time, EDGES_CLIP);
}

static void add_in_window(const struct run *run, struct weighted_samples *samples,
                          const struct counter *counter)
{
    local(intervals) replayed = {0};
    weighted_samples_add(samples, counter, counter_end(run->trace, counter),
                         window_of(run, counter, &replayed), run->selection->selector->edges);
}

/** While the `spans` of that name ran. Both are zero for the plain report. */
static bool add_statistics(struct run *run, struct table *table, const struct metric *metric,
                           const struct intervals *spans, uint32_t name)
{
    local(weighted_samples) samples = {0};
    for (size_t i = 0; i < metric->counters->len; i++)
        if (spans)
            add_while_running(run, &samples, metric->counters->pdata[i], spans);
        else
            add_in_window(run, &samples, metric->counters->pdata[i]);
    struct series_statistics statistics = weighted_statistics(&samples);
    struct cell cells[14] = {[3] = integer_cell(statistics.count),
                             real_cell(statistics.mean),
                             real_cell(statistics.least),
                             real_cell(statistics.most),
                             [11] = integer_cell(statistics.duration),
                             string_cell(run, name)};
    describe_metric(run, metric->first, cells);
    cells[name ? 13 : 11] = string_cell(run, metric->first->unit);
    for (size_t i = 0; i < PERCENTILES; i++)
        cells[7 + i] = real_cell(statistics.percentile[i]);
    return !statistics.count || table_add(table, cells);
}

static bool add_series(struct run *run, struct table *table, const struct counter *counter)
{
    local(intervals) replayed = {0};
    const struct intervals *window = window_of(run, counter, &replayed);
    enum edges edges = run->selection->selector->edges;
    int64_t end = counter_end(run->trace, counter), duration;
    struct cell cells[7] = {[6] = string_cell(run, counter->unit)};
    describe_metric(run, counter, cells);
    for (size_t i = 0; i < counter->count; i++) {
        struct interval time = sample_interval(counter, i, end);
        if (window && !window_take(window, edges, time, &duration))
            continue;
        if (window && edges == EDGES_CLIP)
            time = interval_clip(time, intervals_hull(window));
        cells[3] = integer_cell(time.start);
        cells[4] = integer_cell(time.end);
        cells[5] = real_cell(counter->value[i]);
        if (!table_add(table, cells))
            return false;
    }
    return true;
}

/** When the spans of one name ran, on one GPU if they have one. */
struct named_time {
    int64_t gpu;
    uint32_t name;
    const char *text;
    struct intervals time;
};

static void named_time_deinit(void *named)
{
    intervals_deinit(&((struct named_time *)named)->time);
}

static int compare_named(const void *first, const void *second)
{
    const struct named_time *a = first, *b = second;
    return compare_integers(intervals_length(&b->time), intervals_length(&a->time)) ?: strcmp(a->text, b->text) ?: compare_integers(a->gpu, b->gpu);
}

static GArray *time_by_name(struct run *run, size_t kind)
{
    const struct selected *selected = select_spans(run->selection, kind, SELECT_LENIENT);
    GArray *all = g_array_new(FALSE, FALSE, sizeof(struct named_time));
    g_array_set_clear_func(all, named_time_deinit);
    local(keys) known = {3};
    for (size_t row = 0; row < selected->count; row++) {
        const struct track *track = span_track(run->trace, selected->spans, row);
        if (!selected_has(selected, row))
            continue;
        uint32_t number = keys_add(&known, KEY(track->gpu, selected->name[row], track->domain));
        if (number == all->len) {
            uint32_t title = range_title(run->trace, selected->name[row], track->domain);
            g_array_append_vals(
                all, &(struct named_time){track->gpu, title, trace_text(run->trace, title)}, 1);
        }
        intervals_add(&g_array_index(all, struct named_time, number).time,
                      span_interval(selected->spans, row));
    }
    for (size_t i = 0; i < all->len; i++) {
        struct intervals *time = &g_array_index(all, struct named_time, i).time;
        intervals_finish(time);
        if (selected->window && selected->edges == EDGES_CLIP) {
            local(intervals) whole = *time;
            *time = intervals_intersection(&whole, selected->window);
        }
        intervals_index(time);
    }
    g_array_sort(all, compare_named);
    return all;
}

static void add_by_name(struct run *run, const GArray *metrics, size_t kind)
{
    g_autoptr(GArray) names = time_by_name(run, kind);
    struct table *table = result_add_table(run->result, &by_name_table);
    for (size_t i = 0; i < names->len; i++) {
        const struct named_time *named = &g_array_index(names, struct named_time, i);
        for (size_t m = 0; m < metrics->len; m++) {
            const struct metric *metric = &g_array_index(metrics, struct metric, m);
            if ((named->gpu == NO_VALUE || metric->first->gpu == NO_VALUE ||
                 named->gpu == metric->first->gpu) &&
                !add_statistics(run, table, metric, &named->time, named->name))
                return;
        }
    }
}

static bool has_metrics(struct run *run)
{
    const GPtrArray *counters = trace_counters(run->trace);
    for (size_t i = 0; i < counters->len; i++)
        if (!run->query->report->data ||
            ((struct counter *)counters->pdata[i])->source == COUNTER_SOC)
            return true;
    return false;
}

/** The kind whose names group the samples; BUILTIN_KINDS for none. */
static size_t grouping_kind(const struct query *query)
{
    return query_argument(query, "by-kernel") ? KIND_KERNEL
           : query_argument(query, "by-nvtx") ? KIND_NVTX
                                              : BUILTIN_KINDS;
}

static void declare_metrics(struct needs *needs, const struct query *query)
{
    need_extent(needs);
    need_part(needs, PART_GPUS);
    need_counters(needs, COUNTER_IN_WINDOW);
    needs->aspects |= ASPECT_WINDOW | ASPECT_EDGES | (query->report->data ? 0 : ASPECT_GPU);
    if (grouping_kind(query) != BUILTIN_KINDS)
        need_selected(needs, BIT(grouping_kind(query)), SELECT_LENIENT, 0);
    else if (!query_argument(query, "metric"))
        needs->aspects |= ASPECT_NAME;
}

static bool run_metrics(struct run *run, GError **error)
{
    const struct selection *selection = run->selection;
    const char *wanted = query_argument(run->query, "metric");
    size_t kind = grouping_kind(run->query);
    g_autoptr(GRegex) pattern = wanted ? compile_pattern(wanted, error) : NULL;
    if (wanted && !pattern)
        return false;
    if (!has_metrics(run))
        return run->query->report->data ? run_lacks(run, TOPIC_SOC_METRICS, "SoC metrics", error)
                                        : run_lacks(run, TOPIC_GPU_METRICS, "GPU metrics", error);
    g_autoptr(GArray) metrics =
        choose_metrics(run, pattern || kind != BUILTIN_KINDS ? pattern : selection->selector->name);
    if (kind != BUILTIN_KINDS) {
        if (!run_require(run, BIT(kind), error))
            return false;
        add_by_name(run, metrics, kind);
        return true;
    }
    bool lists = query_argument(run->query, "trace"), wants_more = true;
    struct table *table = lists ? result_add_table(run->result, &series_table) : run_table(run);
    for (size_t m = 0; m < metrics->len && wants_more; m++) {
        const struct metric *metric = &g_array_index(metrics, struct metric, m);
        for (size_t i = 0; lists && wants_more && i < metric->counters->len; i++)
            wants_more = add_series(run, table, metric->counters->pdata[i]);
        if (!lists)
            add_statistics(run, table, metric, NULL, 0);
    }
    return true;
}

#define ARGUMENTS "trace by-kernel by-nvtx metric=REGEX"
#define HELP                                                                                     \
    ":trace lists start_ns, end_ns and value of every sample. :by-kernel and :by-nvtx give the " \
    "statistics while each kernel ran or each range "                                            \
    "was open, and add active_ns and name; there --name chooses those, and otherwise the metrics."

const struct report metric_reports[] = {
    {"gpu_metrics", "GPU and SoC metrics by GPU: mean, extremes and percentiles", declare_metrics,
     run_metrics, &statistics_table, NULL, ARGUMENTS, NULL, HELP,
     .tabs = (const struct tab[]){{20, "metrics", "GPU metrics", "gpu_metrics"}, {0}}},
    {"soc_metrics", "The same for SoC metrics alone", declare_metrics, run_metrics,
     &statistics_table, "soc", ARGUMENTS, NULL, HELP},
    {0},
};
