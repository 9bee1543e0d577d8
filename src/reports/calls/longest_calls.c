/* Single calls: the longest, those the profiler disturbed, their stacks, and graph nodes. */
#include "reports/families.h"

#include "analysis/host/samples.h"
#include "analysis/ranges/nesting.h"
#include "base/units.h"
#include "model/launches.h"
#include "model/order.h"
#include "model/ranges.h"

#define STACK_SEPARATOR " < "

/** The `most` longest selected rows (uint32_t), longest first; the earlier first among equals. */
static GArray *longest_rows(struct run *run, const struct selected *selected, size_t most)
{
    const uint32_t *order = order_by_start(run->trace, selected->spans->kind);
    g_autofree int64_t *shortness = g_new(int64_t, selected->count + 1);
    GArray *rows = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    int64_t shortest = 0, duration;
    for (size_t i = 0; i <= selected->count; i++) {
        uint32_t row = i < selected->count ? row_at(order, i) : NO_ROW;
        if (row != NO_ROW && selected_take(selected, row, &duration) && duration >= shortest) {
            shortness[row] = -duration;
            g_array_append_val(rows, row);
        }
        if (row == NO_ROW || rows->len / 2 > most) {
            sort_rows((uint32_t *)rows->data, rows->len, shortness, NULL);
            g_array_set_size(rows, MIN(rows->len, most));
            shortest = rows->len ? 1 - shortness[g_array_index(rows, uint32_t, rows->len - 1)] : 0;
        }
    }
    return rows;
}

/** Fills gpu_ops, gpu_ns and gpu_work. */
static void describe_work(struct run *run, uint32_t call, struct cell *cells)
{
    const struct launched_work *launched = launched_work(run->trace);
    int64_t total = 0, longest = -1;
    for (uint32_t i = launched->first[call]; i < launched->first[call + 1]; i++) {
        const struct spans *spans = trace_kind(run->trace, launched->items[i].kind);
        int64_t duration = interval_length(span_interval(spans, launched->items[i].row));
        total = add_saturating(total, duration);
        if (duration > longest) {
            longest = duration;
            cells[2] = string_cell(run, spans->name[launched->items[i].row]);
        }
    }
    cells[0] = integer_cell(launched->first[call + 1] - launched->first[call]);
    cells[1] = integer_cell(longest < 0 ? NO_VALUE : total);
}

static bool run_longest(struct run *run, GError **error)
{
    struct trace *trace = run->trace;
    size_t most;
    launches_want(trace, GPU_KIND_BITS);
    trace_want(trace, KIND_API, trace_stacks(trace, STACKS_CUDA)->count ? BIT(ATTR_STACK) : 0);
    trace_want(trace, KIND_NVTX, 0);
    if (!query_rows(run->query, 20, &most, error) || !run_require(run, BIT(KIND_API), error))
        return false;
    const struct selected *selected = select_spans(run->selection, KIND_API, 0, SELECT_LENIENT);
    const struct spans *calls = trace_spans(trace, KIND_API, 0);
    g_autoptr(GArray) rows = longest_rows(run, selected, most);
    local(intervals) near = {0};
    for (size_t i = 0; i < rows->len; i++)
        intervals_add(&near, (struct interval){calls->start[g_array_index(rows, uint32_t, i)],
                                               calls->start[g_array_index(rows, uint32_t, i)] + 1});
    intervals_finish(&near);
    owned(nesting) ranges = nesting_create(trace, KIND_NVTX, BIT(STYLE_PUSH_POP), &near);

    struct table *table = run_table(run);
    table->spec.top = most;
    for (size_t i = 0; i < rows->len; i++) {
        uint32_t row = g_array_index(rows, uint32_t, i);
        const struct track *thread = span_track(trace, calls, row);
        g_autoptr(GString) path = g_string_new(NULL);
        g_autoptr(GString) stack = g_string_new(NULL);
        append_range_path(path, trace, ranges,
                          range_names(trace, run->selection->selector->fold_names), thread,
                          span_interval(calls, row), "/");
        if (calls->attribute[ATTR_STACK])
            append_stack(
                stack, trace,
                stacks_find(trace_stacks(trace, STACKS_CUDA), calls->attribute[ATTR_STACK][row]),
                STACK_SEPARATOR);
        int64_t duration = 0;
        selected_take(selected, row, &duration);
        struct cell cells[12] = {integer_cell(calls->start[row]),
                                 integer_cell(calls->end[row]),
                                 integer_cell(duration),
                                 string_cell(run, calls->name[row]),
                                 integer_cell(thread->pid),
                                 integer_cell(thread->tid),
                                 integer_cell(calls->attribute[ATTR_CORRELATION][row]),
                                 [10] = name_cell(path->str),
                                 name_cell(stack->str)};
        describe_work(run, row, cells + 7);
        table_add(table, cells);
    }
    return true;
}

#define THREAD           \
    {"pid", COLUMN_ID},  \
    {                    \
        "tid", COLUMN_ID \
    }
#define CALL                                                                    \
    {"start_ns", COLUMN_TIME}, {"end_ns", COLUMN_TIME, .flags = MACHINES_ONLY}, \
        {"duration_ns", COLUMN_DURATION, "Within the window"},                  \
        {"name", COLUMN_TEXT, "The function"}, THREAD
#define COUNT_AND_TOTAL                                               \
    {"count", COLUMN_COUNT, NULL, FOLD_SUM},                          \
    {                                                                 \
        "total_ns", COLUMN_DURATION, "Sum of the durations", FOLD_SUM \
    }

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

static bool run_overhead(struct run *run, GError **error)
{
    selection_want(run->selection, BIT(KIND_API), 0);
    if (!run_require(run, BIT(KIND_OVERHEAD), error))
        return false;
    const struct spans *all = trace_spans(run->trace, KIND_OVERHEAD, 0);
    const struct selected *overhead =
        select_spans(run->selection, KIND_OVERHEAD, 0, SELECT_LENIENT);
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

    const struct selected *calls = select_spans(run->selection, KIND_API, 0, SELECT_LENIENT);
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

#define STACK                                                \
    {                                                        \
        "stack", COLUMN_TEXT, "Innermost first, between '<'" \
    }

static const struct table_spec backtrace_tables[] = {
    {"stacks", "Time by call stack", NULL,
     (const struct column[]){
         {"kind", COLUMN_TEXT}, COUNT_AND_TOTAL, {"name", COLUMN_TEXT, "The function"}, STACK, {0}},
     TABLE_GROUPED | TABLE_RANKED, "-total_ns"},
    {"calls", "Calls with their stacks", NULL,
     (const struct column[]){{"kind", COLUMN_TEXT}, CALL, STACK, {0}}, TABLE_RANKED,
     "-duration_ns"},
    {0},
};

static void add_backtraces(struct run *run, size_t kind, const struct stacks *stacks,
                           struct table *sums, struct table *list)
{
    const struct selected *selected =
        select_spans(run->selection, kind, BIT(ATTR_STACK), SELECT_STRICT);
    const struct spans *calls = selected->spans;
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t row = 0; row < selected->count; row++) {
        struct stack stack = stacks_find(stacks, calls->attribute[ATTR_STACK][row]);
        int64_t duration;
        if (!stack.depth || !selected_take(selected, row, &duration))
            continue;
        append_stack(g_string_truncate(text, 0), run->trace, stack, STACK_SEPARATOR);
        const struct track *thread = span_track(run->trace, calls, row);
        struct cell family = text_cell(calls->about.name),
                    name = string_cell(run, calls->name[row]);
        TABLE_ADD(sums, family, integer_cell(1), integer_cell(duration), name,
                  text_cell(text->str));
        TABLE_ADD(list, family, integer_cell(calls->start[row]), integer_cell(calls->end[row]),
                  integer_cell(duration), name, integer_cell(thread->pid),
                  integer_cell(thread->tid), text_cell(text->str));
    }
}

static bool run_backtraces(struct run *run, GError **error)
{
    static const struct {
        const char *argument;
        size_t kind;
        enum stack_set stacks;
    } families[] = {{"osrt", KIND_OSRT, STACKS_OSRT},
                    {"cuda", KIND_API, STACKS_CUDA},
                    {"syscall", KIND_SYSCALL, STACKS_SYSCALL}};
    struct table *sums = NULL, *list = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(families); i++) {
        if ((g_hash_table_size(run->query->arguments) &&
             !query_argument(run->query, families[i].argument)) ||
            !trace_stacks(run->trace, families[i].stacks)->count)
            continue;
        sums = sums ? sums : run_table(run);
        list = list ? list : result_add_table(run->result, &backtrace_tables[1]);
        add_backtraces(run, families[i].kind, trace_stacks(run->trace, families[i].stacks), sums,
                       list);
    }
    if (query_argument(run->query, "osrt"))
        return sums || run_lacks(run, PART_STACKS + STACKS_OSRT, "OS call stacks",
                                 "--trace=osrt --sample=process-tree", error);
    return sums || run_lacks(run, PART_STACKS + STACKS_CUDA, "call stacks",
                             "--cudabacktrace=all --sample=process-tree", error);
}

struct graph_node {
    uint32_t row; /* 1 + its earliest event */
    bool is_clone;
};

static bool run_graph_nodes(struct run *run, GError **error)
{
    const struct records *events = trace_records(run->trace, RECORDS_GRAPH_NODES);
    int64_t *const *field = events->field;
    local(keys) nodes = {2, sizeof(struct graph_node)};
    for (uint32_t row = 0; row < events->count; row++) {
        struct graph_node *node =
            field[NODE_ID][row] == NO_VALUE
                ? NULL
                : keys_at(&nodes, KEY(field[NODE_PID][row], field[NODE_ID][row]));
        if (node && (!node->row || field[NODE_TIME][row] < field[NODE_TIME][node->row - 1]))
            node->row = row + 1;
        if (node)
            node->is_clone |= field[NODE_ORIGINAL][row] != NO_VALUE;
    }
    if (!nodes.count)
        return run_lacks(run, PART_RECORDS + RECORDS_GRAPH_NODES, "CUDA graph nodes",
                         "--trace=cuda --cuda-graph-trace=node", error);

    const struct spans *calls = trace_spans(run->trace, KIND_API, BIT(ATTR_CORRELATION));
    struct nesting *nesting = nesting_of(run->trace, KIND_API, ANY_STYLE);
    struct table *table = run_table(run);
    for (uint32_t i = 0; i < nodes.count; i++) {
        const struct graph_node *node = keys_value(&nodes, i);
        int64_t time = field[NODE_TIME][node->row - 1], pid = field[NODE_PID][node->row - 1],
                tid = field[NODE_TID][node->row - 1];
        uint32_t position = nesting_innermost(nesting, pid, tid, (struct interval){time, time + 1});
        uint32_t call = position == NO_ROW ? NO_ROW : nesting->row[position];
        if (node->is_clone || !selection_has_moment(run->selection, time) ||
            !selection_has_thread(run->selection, pid, tid) ||
            !selection_has_name(run->selection,
                                call == NO_ROW ? "" : trace_text(run->trace, calls->name[call])))
            continue;
        struct cell cells[8] = {integer_cell(keys_key(&nodes, i)[1]), integer_cell(time),
                                integer_cell(pid), integer_cell(tid)};
        if (call != NO_ROW) {
            cells[4] = integer_cell(calls->start[call]);
            cells[5] = integer_cell(calls->end[call]);
            cells[6] = integer_cell(calls->attribute[ATTR_CORRELATION][call]);
            cells[7] = string_cell(run, calls->name[call]);
        }
        table_add(table, cells);
    }
    return true;
}

static const struct table_spec longest_table = {
    NULL,
    "The longest CUDA API calls",
    NULL,
    (const struct column[]){
        CALL,
        {"correlation_id", COLUMN_ID, .flags = MACHINES_ONLY},
        {"gpu_ops", COLUMN_COUNT, "GPU operations that it launched"},
        {"gpu_ns", COLUMN_DURATION, "Sum of their durations", .flags = OPTIONAL},
        {"gpu_work", COLUMN_TEXT, "The longest of them", .flags = OPTIONAL},
        {"nvtx_path", COLUMN_TEXT, "The push/pop ranges around it, outermost first",
         .flags = OPTIONAL},
        {"stack", COLUMN_TEXT, "Innermost first, if it was captured", .flags = OPTIONAL},
        {0}},
    0,
    "-duration_ns"};

static const struct table_spec node_table = {
    NULL,
    "The calls that created CUDA graph nodes",
    "Nodes that are clones of others are left out.",
    (const struct column[]){{"node", COLUMN_ID},
                            {"created_ns", COLUMN_TIME},
                            THREAD,
                            {"start_ns", COLUMN_TIME, "Of the call"},
                            {"end_ns", COLUMN_TIME},
                            {"correlation_id", COLUMN_ID},
                            {"name", COLUMN_TEXT, "Empty if the call is not in the file"},
                            {0}},
    0,
    "pid,node"};

const struct report call_reports[] = {
    {"longest_calls", "The longest CUDA calls, with their GPU work, NVTX path and stack",
     run_longest, &longest_table, NULL, "rows=N",
     .help = "Shows 20 calls unless rows= or --limit says otherwise; 0 shows all.",
     .reach = REACH_LAUNCHES},
    {"overhead", "The profiler's own overhead, and the calls that overlap it", run_overhead,
     overhead_tables, .reach = REACH_WINDOW, .has_several_tables = true},
    {"backtraces", "Calls with their stacks, and time by stack", run_backtraces, backtrace_tables,
     NULL, "osrt cuda syscall", .reach = REACH_WINDOW, .has_several_tables = true},
    {"graph_nodes", "The call that created each original CUDA graph node", run_graph_nodes,
     &node_table},
    {0},
};
