/* Each thread's share of the CPU. */
#include "reports/report.h"

#include "analysis/host/samples.h"

struct thread_use {
    int64_t samples, weight, running;
};

static void declare_threads(struct needs *needs, const struct query *query G_GNUC_UNUSED)
{
    need_extent(needs);
    need_samples(needs, false);
    need_selected(needs, BIT(KIND_CPU), SELECT_TIME, 0);
    need_records(needs, RECORDS_THREADS);
}

static bool run_threads(struct run *run, GError **error)
{

    bool is_scheduled = trace_count(run->trace, BIT(KIND_CPU));
    g_autoptr(GArray) samples = select_samples(run->selection, false);
    bool is_sampled = trace_records(run->trace, RECORDS_SAMPLES)->count, has_cycles = false;
    if (!is_sampled && !is_scheduled)
        return run_lacks(run, TOPIC_THREAD_ACTIVITY, "CPU samples and scheduling events", error);
    local(keys) threads = {2, sizeof(struct thread_use)};
    for (size_t i = 0; i < samples->len; i++) {
        const struct sample *sample = &g_array_index(samples, struct sample, i);
        struct thread_use *use = keys_at(&threads, KEY(sample->pid, sample->tid));
        use->samples++;
        use->weight = add_saturating(use->weight, sample->weight);
        has_cycles |= sample->cycles != NO_VALUE;
    }
    const struct selected *running = select_spans(run->selection, KIND_CPU, SELECT_TIME);
    for (size_t row = 0; row < running->count; row++) {
        const struct track *track = span_track(run->trace, running->spans, row);
        int64_t duration;
        if (selected_take(running, row, &duration) &&
            selection_has_thread(run->selection, track->pid, track->tid))
            ((struct thread_use *)keys_at(&threads, KEY(track->pid, track->tid)))->running +=
                duration;
    }
    int64_t window = intervals_length(selection_window(run->selection));
    struct table *table = run_table(run);
    for (uint32_t i = 0; i < threads.count; i++) {
        const int64_t *key = keys_key(&threads, i);
        const struct thread_use *use = keys_value(&threads, i);
        TABLE_ADD(table, integer_cell(is_sampled ? use->weight : NO_VALUE), integer_cell(key[0]),
                  integer_cell(key[1]), name_cell(trace_thread_name(run->trace, key[0], key[1])),
                  integer_cell(is_sampled ? use->samples : NO_VALUE),
                  integer_cell(has_cycles ? use->weight : NO_VALUE),
                  integer_cell(is_scheduled ? use->running : NO_VALUE),
                  is_scheduled ? percent_cell((double)MIN(use->running, window), (double)window)
                               : NULL_CELL);
    }
    return true;
}

static const struct table_spec thread_table = {
    NULL,
    "Threads",
    "sample % is a share of all cycles, or of all samples if cycles were not counted; running % of "
    "all running time; window % of the window.",
    (const struct column[]){
        {"weight", COLUMN_COUNT, NULL, FOLD_SUM, .flags = HIDDEN},
        {"pid", COLUMN_ID},
        {"tid", COLUMN_ID},
        {"name", COLUMN_TEXT},
        {"samples", COLUMN_COUNT, NULL, FOLD_SUM, .flags = OPTIONAL},
        {"cycles", COLUMN_COUNT, "As the samples counted them", FOLD_SUM, .flags = MACHINES_ONLY},
        {"sample_pct", COLUMN_PERCENT, "Share of all threads' cycles, or else samples", FOLD_SHARE,
         "weight", .flags = OPTIONAL | WITH_BAR},
        {"running_ns", COLUMN_DURATION, "On a core, from scheduling events", FOLD_SUM,
         .flags = OPTIONAL},
        {"running_pct", COLUMN_PERCENT, "Share of all threads' running time", FOLD_SHARE,
         "running_ns", .flags = OPTIONAL},
        {"window_pct", COLUMN_PERCENT, "Running time as a share of the window", FOLD_SUM,
         .flags = OPTIONAL},
        {0}},
    TABLE_RANKED,
    "-weight,-running_ns"};

const struct report thread_reports[] = {
    {"threads", "Each thread's share of CPU samples, and its running time", declare_threads,
     run_threads, &thread_table},
    {0},
};
