#include "reports/gpu/gaps.h"

const struct column gap_columns[] = {
    {"gpu", COLUMN_ID},
    {"start_ns", COLUMN_TIME},
    {"end_ns", COLUMN_TIME, .flags = MACHINES_ONLY},
    {"duration_ns", COLUMN_DURATION},
    {"pid", COLUMN_ID, .flags = MACHINES_ONLY},
    {"tid", COLUMN_ID, "The thread that launched the work which ended the gap", .flags = OPTIONAL},
    {"in_cuda_ns", COLUMN_DURATION, "That thread's time in CUDA calls during the gap",
     .flags = MACHINES_ONLY},
    {"in_os_ns", COLUMN_DURATION, "In OS calls", .flags = MACHINES_ONLY},
    {"on_core_ns", COLUMN_DURATION, "On a core", .flags = MACHINES_ONLY},
    {"longest_call", COLUMN_TEXT, "Its call that overlaps the gap most", .flags = MACHINES_ONLY},
    {"nvtx_range", COLUMN_TEXT, "Its innermost range over most of the gap", .flags = MACHINES_ONLY},
    {"next_work", COLUMN_TEXT, "Empty if the gap lasts to the window's end",
     .flags = MACHINES_ONLY},
    {"meanwhile", COLUMN_TEXT, "The same in words"},
    {0},
};

static char *describe_gap(const struct run *run, const struct gap *gap)
{
    if (gap->tid == NO_VALUE)
        return g_strdup(gap->next.row != NO_ROW ? "the next launch is not in the file"
                        : intervals_covered(selection_window(run->selection),
                                            (struct interval){gap->time.end, gap->time.end + 1})
                            ? "idle until a launch whose work is missing"
                            : "idle until the end of the window");
    GString *text = g_string_new(NULL);
    double length = (double)interval_length(gap->time);
    if (gap->range_name)
        g_string_append_printf(text, "in '%s', ", trace_text(run->trace, gap->range_name));
    int64_t in_calls = MAX(gap->in_cuda, gap->in_os);
    if ((double)in_calls >= length / 4)
        g_string_append_printf(
            text, "%.0f%% in %s calls, longest %s", 100 * (double)in_calls / length,
            in_calls == gap->in_cuda ? "CUDA" : "OS",
            trace_text(run->trace, in_calls == gap->in_cuda ? gap->cuda_name : gap->os_name));
    else if (gap->on_core != NO_VALUE)
        g_string_append_printf(text, "mostly outside traced calls, %.0f%% on a core",
                               100 * (double)gap->on_core / length);
    else
        g_string_append(text, "mostly outside traced calls");
    return g_string_free(text, FALSE);
}

void add_gaps(struct run *run, const struct table_spec *spec, int64_t shortest, size_t most)
{
    size_t count;
    g_autoptr(GArray) gaps = find_gaps(run->selection, shortest, most, &count);
    explain_gaps(run->selection, gaps);
    struct table *table = result_add_table(run->result, spec);
    table->spec.top = most;
    table->left_out = count - gaps->len;
    for (size_t i = 0; i < gaps->len; i++) {
        const struct gap *gap = &g_array_index(gaps, struct gap, i);
        g_autofree char *meanwhile = describe_gap(run, gap);
        TABLE_ADD(
            table, integer_cell(gap->gpu), integer_cell(gap->time.start),
            integer_cell(gap->time.end), integer_cell(interval_length(gap->time)),
            integer_cell(gap->pid), integer_cell(gap->tid), integer_cell(gap->in_cuda),
            integer_cell(gap->in_os), integer_cell(gap->on_core), string_cell(run, gap->call_name),
            string_cell(run, gap->range_name),
            gap->next.row == NO_ROW
                ? NULL_CELL
                : string_cell(run, trace_kind(run->trace, gap->next.kind)->name[gap->next.row]),
            text_cell(meanwhile));
    }
}

static void declare_gaps(struct needs *needs, const struct query *query G_GNUC_UNUSED)
{
    need_gaps(needs);
}

static bool run_gaps(struct run *run, GError **error)
{
    int64_t shortest = 1;
    size_t most;
    if (!query_duration(run->query, "min", &shortest, error) ||
        !query_rows(run->query, SIZE_MAX, &most, error))
        return false;
    if (!run_require_timeline(run, "idle gaps", error) || !run_require(run, GPU_KIND_BITS, error))
        return false;
    add_gaps(run, run->query->report->table, shortest, most);
    note_narrowed_work(run);
    return true;
}

static const struct table_spec gap_table = {
    "gaps",      "Idle gaps",  "\"Meanwhile\" is about the thread that launched the next work.",
    gap_columns, TABLE_RANKED, "-duration_ns"};

const struct report gap_reports[] = {
    {"gaps", "Idle gaps of each GPU, and what the launching thread did meanwhile", declare_gaps,
     run_gaps, &gap_table, NULL, "min=DURATION rows=N",
     .help =
         "The gaps of a GPU add up to its idle time, so they include those at the window's edges.",
     .tabs = (const struct tab[]){{60, "gaps", "Idle gaps", "gaps:rows=100", TAB_OF_GPUS}, {0}}},
    {0},
};
