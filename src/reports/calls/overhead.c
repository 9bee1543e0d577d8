/* The profiler's own overhead, the calls that it disturbed, and the overhead that is not its own.
 */
#include "reports/report.h"

#include "reports/calls/columns.h"
#include "reports/status.h"
#include "select/overhead.h"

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
    {"other_overhead", "Overhead that is not the profiler's",
     "The program has its own costs without a profiler too. --exclude-overhead ignores these rows.",
     (const struct column[]){COUNT_AND_TOTAL,
                             {"owner", COLUMN_TEXT, "program, or unknown"},
                             {"name", COLUMN_TEXT, "What took the time"},
                             {0}},
     TABLE_GROUPED, "-total_ns"},
    {0},
};

static void declare_overhead(struct needs *needs, const struct query *query G_GNUC_UNUSED)
{
    need_selected(needs, BIT(KIND_API) | BIT(KIND_OVERHEAD), SELECT_LENIENT, 0);
    need_whole(needs, BIT(KIND_OVERHEAD), 0);
}

static void add_events(struct run *run, struct table *table, bool of_profiler)
{
    const struct selected *overhead = select_spans(run->selection, KIND_OVERHEAD, SELECT_LENIENT);
    local(keys) known = OVERHEAD_NOTES;
    for (size_t row = 0; row < overhead->count; row++) {
        enum overhead_owner owner = overhead_owner_of(run->trace, overhead->name[row], &known);
        struct cell name = string_cell(run, overhead->name[row]);
        int64_t duration;
        if ((owner == OVERHEAD_OF_PROFILER) != of_profiler ||
            !selected_take(overhead, row, &duration))
            continue;
        if (of_profiler)
            TABLE_ADD(table, integer_cell(1), integer_cell(duration), name);
        else
            TABLE_ADD(table, integer_cell(1), integer_cell(duration),
                      text_cell(owner == OVERHEAD_OF_PROGRAM ? "program" : "unknown"), name);
    }
}

static void add_disturbed_calls(struct run *run, struct table *table)
{
    const struct selected *calls = select_spans(run->selection, KIND_API, SELECT_LENIENT);
    result_add_status(run->result, table->spec.name, status_of_kinds(run, BIT(KIND_API)));
    local(intervals) disturbed = profiler_time(run->trace);
    int64_t duration, overlap;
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
}

static bool run_overhead(struct run *run, GError **error)
{
    if (!run_require(run, BIT(KIND_OVERHEAD), error))
        return false;
    add_events(run, run_table(run), true);
    add_disturbed_calls(run, result_add_table(run->result, &overhead_tables[1]));
    add_events(run, result_add_table(run->result, &overhead_tables[2]), false);
    return true;
}

const struct report overhead_reports[] = {
    {"overhead", "The profiler's own overhead, and the calls that overlap it", declare_overhead,
     run_overhead, overhead_tables, .has_several_tables = true},
    {0},
};
