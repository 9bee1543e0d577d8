/* A row for each sample of a metric, and for each CPU sample. */
#include "reports/report.h"

#include "analysis/host/samples.h"
#include "analysis/series/series.h"

static void declare_counters(struct needs *needs, const struct query *query G_GNUC_UNUSED)
{
    need_counters(needs, COUNTER_IN_WINDOW);
    need_extent(needs);
    needs->aspects |= ASPECT_WINDOW | ASPECT_EDGES | ASPECT_GPU | ASPECT_NAME;
}

static bool add_counter(struct run *run, struct table *table, const struct counter *counter)
{
    struct interval time;
    int64_t duration;
    for (size_t i = 0; i < counter->count; i++)
        if (counter_take(run->selection, counter, i, &time, &duration) &&
            !TABLE_ADD(table, integer_cell(time.start), integer_cell(time.end),
                       integer_cell(duration), integer_cell(counter->gpu),
                       string_cell(run, counter->name), real_cell(counter->value[i]),
                       string_cell(run, counter->unit), integer_cell(counter->type_id)))
            return false;
    return true;
}

static bool run_counters(struct run *run, GError **error)
{
    const GPtrArray *counters = trace_counters(run->trace);
    if (!counters->len)
        return run_lacks(run, TOPIC_GPU_METRICS, "GPU metrics", error);
    note_profiled_apart(run->trace, run->result);
    struct table *table = run_table(run);
    for (size_t i = 0; i < counters->len; i++)
        if (selection_has_counter(run->selection, counters->pdata[i]) &&
            !add_counter(run, table, counters->pdata[i]))
            break;
    return true;
}

static void declare_samples(struct needs *needs, const struct query *query G_GNUC_UNUSED)
{
    need_samples(needs, true);
}

static bool run_samples(struct run *run, GError **error)
{
    const struct trace *trace = run->trace;
    if (!trace_records(trace, RECORDS_SAMPLES)->count)
        return run_lacks(run, TOPIC_CPU_SAMPLES, "CPU samples", error);
    g_autoptr(GArray) samples = select_samples(run->selection, true);
    g_autoptr(GString) stack = g_string_new(NULL);
    struct table *table = run_table(run);
    for (size_t i = 0; i < samples->len; i++) {
        const struct sample *sample = &g_array_index(samples, struct sample, i);
        const uint32_t *leaf = sample->stack.depth ? sample->stack.frames : NULL;
        append_stack(g_string_truncate(stack, 0), trace, sample->stack, " < ");
        if (!TABLE_ADD(
                table, integer_cell(sample->time), integer_cell(sample->pid),
                integer_cell(sample->tid), integer_cell(sample->core), integer_cell(sample->cycles),
                text_cell(leaf ? function_symbol(trace, *leaf) : NULL),
                text_cell(leaf ? function_module(trace, *leaf) : NULL), name_cell(stack->str)))
            break;
    }
    return true;
}

static const struct table_spec counter_table = {
    .title = "Samples of metrics",
    .columns =
        (const struct column[]){
            {"start_ns", COLUMN_TIME, "When the value begins to hold"},
            {"end_ns", COLUMN_TIME, "The next sample"},
            {"duration_ns", COLUMN_DURATION, "The time that counts in the window"},
            {"gpu", COLUMN_ID, "Empty for the SoC's own metrics"},
            {"metric", COLUMN_TEXT, "Its name"},
            {"value", COLUMN_REAL, "In that unit"},
            {"unit", COLUMN_TEXT, "Empty if unknown", .flags = OPTIONAL},
            {"type_id", COLUMN_ID, "The export's typeId", .flags = MACHINES_ONLY},
            {0}},
    .flags = TABLE_STREAMED};

static const struct table_spec sample_table = {
    .title = "CPU samples",
    .columns =
        (const struct column[]){
            {"time_ns", COLUMN_TIME, "When it was taken"},
            {"pid", COLUMN_ID, "The process"},
            {"tid", COLUMN_ID, "The thread"},
            {"cpu", COLUMN_ID, "The core"},
            {"cycles", COLUMN_COUNT, "Those that it stands for", .flags = OPTIONAL},
            {"symbol", COLUMN_TEXT, "The innermost function"},
            {"module", COLUMN_TEXT, "That function's file"},
            {"stack", COLUMN_TEXT, "The functions from the innermost, with < between them",
             .flags = MACHINES_ONLY},
            {0}},
    .flags = TABLE_STREAMED};

const struct report sampled_reports[] = {
    {"counters", "Every sample of every metric", declare_counters, run_counters, &counter_table},
    {"samples", "Every CPU sample, with its stack", declare_samples, run_samples, &sample_table},
    {0},
};
