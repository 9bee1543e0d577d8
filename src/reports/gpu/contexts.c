/* When each context had its GPU. */
#include "reports/report.h"

static const struct table_spec context_tables[] = {
    {"processes", "GPU time by process", "Percentages are shares of the window.",
     (const struct column[]){{"gpu", COLUMN_ID},
                             {"pid", COLUMN_ID},
                             {"name", COLUMN_TEXT, .flags = OPTIONAL},
                             {"count", COLUMN_COUNT, "Turns on the GPU", FOLD_SUM},
                             {"total_ns", COLUMN_DURATION, "Sum of their durations", FOLD_SUM},
                             {"window_ns", COLUMN_DURATION, NULL, FOLD_MAX, .flags = MACHINES_ONLY},
                             {"window_pct", COLUMN_PERCENT, "The total as a share of the window",
                              FOLD_RATIO, "total_ns", "window_ns", WITH_BAR},
                             {0}},
     TABLE_GROUPED, "gpu,-total_ns"},
    {"intervals", "When each context had the GPU", NULL,
     (const struct column[]){{"gpu", COLUMN_ID},
                             {"pid", COLUMN_ID},
                             {"context", COLUMN_ID},
                             {"start_ns", COLUMN_TIME},
                             {"end_ns", COLUMN_TIME},
                             {"duration_ns", COLUMN_DURATION},
                             {0}},
     TABLE_RANKED, "start_ns"},
    {0},
};

static void declare_contexts(struct needs *needs, const struct query *query G_GNUC_UNUSED)
{
    need_extent(needs);
    need_selected(needs, BIT(KIND_GPU_CONTEXT), SELECT_STRICT, 0);
    need_records(needs, RECORDS_PROCESSES);
}

static bool run_contexts(struct run *run, GError **error)
{
    if (!run_require(run, BIT(KIND_GPU_CONTEXT), error))
        return false;
    const struct selected *selected = select_spans(run->selection, KIND_GPU_CONTEXT, SELECT_STRICT);
    int64_t window = intervals_length(selection_window(run->selection)), duration;
    struct table *processes = run_table(run),
                 *intervals = result_add_table(run->result, &context_tables[1]);
    for (size_t row = 0; row < selected->count; row++) {
        if (!selected_take(selected, row, &duration))
            continue;
        const struct track *track = span_track(run->trace, selected->spans, row);
        struct cell gpu = integer_cell(track->gpu), pid = integer_cell(track->pid);
        struct interval time = selected_shown(selected, row);
        TABLE_ADD(processes, gpu, pid, name_cell(trace_process_name(run->trace, track->pid)),
                  integer_cell(1), integer_cell(duration), integer_cell(window));
        TABLE_ADD(intervals, gpu, pid, integer_cell(track->context), integer_cell(time.start),
                  integer_cell(time.end), integer_cell(duration));
    }
    return true;
}

const struct report context_reports[] = {
    {"gpu_contexts", "GPU context switches as intervals, and time per process", declare_contexts,
     run_contexts, context_tables, .has_several_tables = true},
    {0},
};
