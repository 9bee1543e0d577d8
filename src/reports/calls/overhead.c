/* The profiler's own overhead, and the calls that it disturbed. */
#include "reports/report.h"

#include "reports/calls/columns.h"

static const struct table_spec overhead_tables[] = {
    {"overhead", "The profiler's own overhead", NULL,
     (const struct column[]){COUNT_AND_TOTAL, {"name", COLUMN_TEXT, "What the profiler did"}, {0}},
     TABLE_GROUPED, "-total_ns"},
    {"overlapping_calls", "CUDA calls that overlap it",
     "--exclude-overhead drops these calls from any report.",
     (const struct column[]){
         COUNT_AND_TOTAL,
         {"overlap_ns", COLUMN_DURATION, "The part during the overhead", FOLD_SUM},
         {"name", COLUMN_TEXT, "The function"},
         {0}},
     TABLE_GROUPED, "-total_ns"},
    {0},
};

static void declare_overhead(struct needs *needs, const struct query *query G_GNUC_UNUSED)
{
    need_selected(needs, BIT(KIND_API) | BIT(KIND_OVERHEAD), SELECT_LENIENT, 0);
    need_whole(needs, BIT(KIND_OVERHEAD), 0);
}

static bool run_overhead(struct run *run, GError **error)
{
    if (!run_require(run, BIT(KIND_OVERHEAD), error))
        return false;
    const struct spans *all = trace_spans(run->trace, KIND_OVERHEAD);
    const struct selected *overhead = select_spans(run->selection, KIND_OVERHEAD, SELECT_LENIENT);
    struct table *table = run_table(run);
    local(intervals) disturbed = {0};
    int64_t duration, overlap;
    for (size_t row = 0; row < all->count; row++) {
        intervals_add(&disturbed, span_interval(all, row));
        if (overhead->count && selected_take(overhead, row, &duration))
            TABLE_ADD(table, integer_cell(1), integer_cell(duration),
                      string_cell(run, all->name[row]));
    }
    intervals_finish(&disturbed);
    intervals_index(&disturbed);

    const struct selected *calls = select_spans(run->selection, KIND_API, SELECT_LENIENT);
    table = result_add_table(run->result, &overhead_tables[1]);
    for (size_t row = 0; row < calls->count; row++) {
        struct interval time = span_interval(calls->spans, row);
        if (!selected_take(calls, row, &duration) ||
            !window_take(&disturbed, EDGES_CLIP, time, &overlap))
            continue;
        if (calls->window && calls->edges == EDGES_CLIP)
            overlap = intervals_covered_by_both(calls->window, &disturbed, time);
        TABLE_ADD(table, integer_cell(1), integer_cell(duration), integer_cell(overlap),
                  string_cell(run, calls->name[row]));
    }
    return true;
}

const struct report overhead_reports[] = {
    {"overhead", "The profiler's own overhead, and the calls that overlap it", declare_overhead,
     run_overhead, overhead_tables, .has_several_tables = true},
    {0},
};
