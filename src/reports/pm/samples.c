#include "reports/pm/samples.h"

#include "analysis/series/series.h"
#include "reports/pm/notes.h"

const struct table_spec pm_stats_table = {
    NULL, "Sampled metrics",
    "The mean and the percentiles weigh each sample by its time. The sum adds whole samples.",
    (const struct column[]){
        {"result", COLUMN_ID, "The profiled launch, from 0"},
        {"label", COLUMN_TEXT, "As Nsight Compute's timeline has it"},
        {"unit", COLUMN_TEXT, "Inferred from the name", .flags = UNCUT},
        {"samples", COLUMN_COUNT},
        {"sum", COLUMN_REAL, "Of the samples' values; it means something for counts"},
        {"mean", COLUMN_REAL},
        {"min", COLUMN_REAL},
        {"max", COLUMN_REAL},
        {"p50", COLUMN_REAL},
        {"p90", COLUMN_REAL},
        {"p95", COLUMN_REAL, .flags = MACHINES_ONLY},
        {"p99", COLUMN_REAL},
        {"sampled_ns", COLUMN_DURATION, "The time that they count for", .flags = MACHINES_ONLY},
        {"metric", COLUMN_TEXT, "Its stored name"},
        {"name", COLUMN_TEXT, "The kernel", .flags = MACHINES_ONLY | KERNEL_NAME},
        {0}}};

#define START_AND_END                                                       \
    {"start_ns", COLUMN_TIME, "From the kernel's start, unless :absolute"}, \
    {                                                                       \
        "end_ns", COLUMN_TIME                                               \
    }

static const struct table_spec pm_timeline_table = {NULL, "Sampled metrics, sample by sample", NULL,
                                                    (const struct column[]){{"result", COLUMN_ID},
                                                                            {"metric", COLUMN_TEXT},
                                                                            START_AND_END,
                                                                            {"value", COLUMN_REAL},
                                                                            {"unit", COLUMN_TEXT},
                                                                            {0}},
                                                    TABLE_STREAMED};

enum { CHART_RESULTS, CHART_SERIES, CHART_SAMPLES };

static const struct table_spec pm_chart_tables[] = {
    [CHART_RESULTS] = {"results", NULL, NULL,
                       (const struct column[]){{"result", COLUMN_ID},
                                               {"name", COLUMN_TEXT},
                                               {"device", COLUMN_TEXT},
                                               START_AND_END,
                                               {"series", COLUMN_COUNT, "Its rows of that table"},
                                               {"full_name", COLUMN_TEXT},
                                               {0}}},
    [CHART_SERIES] = {"series", NULL, NULL,
                      (const struct column[]){{"metric", COLUMN_TEXT},
                                              {"label", COLUMN_TEXT},
                                              {"unit", COLUMN_TEXT},
                                              {"group", COLUMN_TEXT},
                                              {"mean", COLUMN_REAL},
                                              {"samples", COLUMN_COUNT, "Its rows of that table"},
                                              START_AND_END,
                                              {0}}},
    [CHART_SAMPLES] = {"samples", NULL, NULL,
                       (const struct column[]){START_AND_END, {"value", COLUMN_REAL}, {0}}},
    {0},
};

/** Walks the chosen metrics of the chosen results. Set `scope` and leave the rest zero. */
struct series_walk {
    const struct pm_selection *pm;
    size_t launch_index, next_metric;
    GArray *windows;

    const struct profiled_launch *launch;
    const struct pass_group *pass;
    const struct counter *counter;
    const struct intervals *window;
};

static void series_walk_deinit(struct series_walk *walk)
{
    g_clear_pointer(&walk->windows, g_array_unref);
}

static bool next_series(struct series_walk *walk)
{
    const struct pm_selection *pm = walk->pm;
    for (; walk->launch_index < pm->launches->len; walk->launch_index++) {
        walk->launch = profiled_launch(pm->profile, pm_selection_number(pm, walk->launch_index));
        if (!walk->windows)
            walk->windows = pm_selection_windows(pm, walk->launch);
        while (walk->next_metric < walk->launch->sampled->len) {
            const struct sampled_metric *metric = launch_metric(walk->launch, walk->next_metric++);
            walk->counter = metric->counter;
            walk->pass = launch_pass(walk->launch, metric->pass);
            walk->window = &g_array_index(walk->windows, struct intervals, metric->pass);
            if (pm_selection_has_metric(pm, walk->counter->name, walk->counter->label))
                return true;
        }
        series_walk_deinit(walk);
        walk->next_metric = 0;
    }
    return false;
}

static struct series_statistics statistics_of(const struct series_walk *walk)
{
    local(weighted_samples) samples = {0};
    weighted_samples_add(&samples, walk->counter, walk->counter->end, walk->window,
                         walk->pm->selection->selector->edges);
    return weighted_statistics(&samples);
}

/** The time that the tables count from. */
static int64_t origin_of(const struct series_walk *walk)
{
    return walk->pm->is_absolute ? 0 : walk->launch->start;
}

/** Whether the sample counts, and if so its times as they are shown. */
static bool take_sample(const struct series_walk *walk, size_t index, struct interval *shown)
{
    enum edges edges = walk->pm->selection->selector->edges;
    struct interval time = sample_interval(walk->counter, index, walk->counter->end);
    int64_t unused;
    if (!walk->window->count || !window_take(walk->window, edges, time, &unused))
        return false;
    if (edges == EDGES_CLIP)
        time = interval_clip(time, intervals_hull(walk->window));
    *shown = (struct interval){time.start - origin_of(walk), time.end - origin_of(walk)};
    return true;
}

static bool begin_samples(struct run *run, struct pm_selection *pm, GError **error)
{
    if (!pm_begin(run, true, pm, error) || !pm_require_samples(run, pm, error))
        return false;

    pm_note_caveats(run, pm);
    return true;
}

static bool check_not_empty(const struct pm_selection *pm, int64_t samples, GError **error)
{
    return samples || pm->is_absolute || !pm->selection->selector->times->len ||
           fail(error, ERROR_INPUT,
                "the window is empty: no sample lies in it; --time counts from each kernel's "
                "start (0/5us), and `nspan pm list` shows how long they ran");
}

int64_t pm_add_statistics(struct run *run, const struct pm_selection *pm, struct table *table)
{
    int64_t samples = 0;
    local(series_walk) walk = {pm};
    while (next_series(&walk)) {
        const struct counter *counter = walk.counter;
        struct series_statistics all = statistics_of(&walk);
        samples += all.count;
        if (all.count || !pm->is_absolute || pm_window_is_kernel(pm->selection, walk.launch))
            TABLE_ADD(table, integer_cell(counter->launch), string_cell(run, counter->label),
                      string_cell(run, counter->unit), integer_cell(all.count), real_cell(all.sum),
                      real_cell(all.mean), real_cell(all.least), real_cell(all.most),
                      real_cell(all.percentile[0]), real_cell(all.percentile[1]),
                      real_cell(all.percentile[2]), real_cell(all.percentile[3]),
                      integer_cell(all.duration), string_cell(run, counter->name),
                      string_cell(run, walk.launch->name));
    }
    return samples;
}

static bool run_pm_stats(struct run *run, GError **error)
{
    local(pm_selection) pm = {0};
    return begin_samples(run, &pm, error) &&
           check_not_empty(&pm, pm_add_statistics(run, &pm, run_table(run)), error);
}

static bool run_pm_timeline(struct run *run, GError **error)
{
    local(pm_selection) pm = {0};
    if (!begin_samples(run, &pm, error))
        return false;
    struct table *table = NULL;
    local(series_walk) walk = {&pm};
    while (next_series(&walk)) {
        const struct counter *counter = walk.counter;
        struct interval time;
        for (size_t i = 0; i < counter->count; i++) {
            if (!take_sample(&walk, i, &time))
                continue;
            table = table ? table : run_table(run);
            if (!TABLE_ADD(table, integer_cell(counter->launch), string_cell(run, counter->name),
                           integer_cell(time.start), integer_cell(time.end),
                           real_cell(counter->value[i]), string_cell(run, counter->unit)))
                return true;
        }
    }
    return check_not_empty(&pm, table != NULL, error);
}

static int64_t add_chart_samples(const struct series_walk *walk, struct table *table)
{
    int64_t count = 0;
    struct interval time;
    for (size_t i = 0; i < walk->counter->count; i++) {
        if (!take_sample(walk, i, &time))
            continue;
        TABLE_ADD(table, integer_cell(time.start), integer_cell(time.end),
                  real_cell(walk->counter->value[i]));
        count++;
    }
    return count;
}

static bool run_pm_chart(struct run *run, GError **error)
{
    local(pm_selection) pm = {0};
    if (!begin_samples(run, &pm, error))
        return false;
    struct table *results = result_add_table(run->result, &pm_chart_tables[CHART_RESULTS]),
                 *series = result_add_table(run->result, &pm_chart_tables[CHART_SERIES]),
                 *samples = result_add_table(run->result, &pm_chart_tables[CHART_SAMPLES]);
    const struct profiled_launch *last = NULL;
    local(series_walk) walk = {&pm};
    while (next_series(&walk)) {
        const struct counter *counter = walk.counter;
        int64_t count = add_chart_samples(&walk, samples);
        if (!count)
            continue;
        struct cell start = integer_cell(walk.pass->run.start - origin_of(&walk)),
                    end = integer_cell(walk.pass->run.end - origin_of(&walk));
        if (walk.launch != last)
            TABLE_ADD(results, integer_cell(counter->launch),
                      string_cell(run, walk.launch->short_name),
                      string_cell(run, walk.launch->device), start, end, integer_cell(0),
                      string_cell(run, walk.launch->name));
        last = walk.launch;
        size_t row = results->row_count - 1;
        table_set(results, row, table_column(results, "series"),
                  integer_cell(table_get(results, row, "series").integer + 1));
        TABLE_ADD(series, string_cell(run, counter->name), string_cell(run, counter->label),
                  string_cell(run, counter->unit), string_cell(run, counter->group),
                  real_cell(statistics_of(&walk).mean), integer_cell(count), start, end);
    }
    return check_not_empty(&pm, (int64_t)samples->row_count, error);
}

static void declare_samples(struct needs *needs, const struct query *query)
{
    declare_pm(needs, query);
    needs->has_own_clock = !query_argument(query, "absolute");
}

#define SAMPLE_ARGUMENTS PM_ARGUMENTS " all-samples absolute"
#define SAMPLE_HELP                                                                               \
    "It covers each kernel's own run, without other contexts' samples; :all-samples takes every " \
    "stored sample. --time counts from each kernel's start, or with :absolute along the axis on " \
    "which the launches lie end to end."

const struct report pm_sample_reports[] = {
    {"pm_stats", "Nsight Compute: sum, mean, extremes and percentiles of each sampled metric",
     declare_samples, run_pm_stats, &pm_stats_table, NULL, SAMPLE_ARGUMENTS, NULL, SAMPLE_HELP,
     .tabs = (const struct tab[]){{20, "metrics", "Metrics", "pm_stats:absolute", TAB_OF_PROFILES},
                                  {0}}},
    {"pm_timeline", "Nsight Compute: the sampled metrics, sample by sample", declare_samples,
     run_pm_timeline, &pm_timeline_table, NULL, SAMPLE_ARGUMENTS, NULL, SAMPLE_HELP},
    {"pm_chart", "What `nspan pm timeline` draws", declare_samples, run_pm_chart, pm_chart_tables,
     NULL, SAMPLE_ARGUMENTS, .is_unlisted = true, .has_several_tables = true},
    {0},
};
