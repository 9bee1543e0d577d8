/* The longest CUDA calls, with their GPU work, NVTX path and stack. */
#include "reports/report.h"

#include "analysis/host/samples.h"
#include "analysis/ranges/nesting.h"
#include "model/launches.h"
#include "model/order.h"
#include "model/ranges.h"
#include "reports/calls/columns.h"

/** The `most` longest of the `*count` selected rows (uint32_t); the earlier first among equals. */
static GArray *longest_rows(struct run *run, const struct selected *selected, size_t most,
                            size_t *count)
{
    const uint32_t *order = order_by_start(run->trace, selected->spans->kind);
    g_autofree int64_t *shortness = g_new(int64_t, selected->count + 1);
    GArray *rows = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    int64_t shortest = 0, duration = 0;
    for (size_t i = 0; i <= selected->count; i++) {
        uint32_t row = i < selected->count ? row_at(order, i) : NO_ROW;
        bool is_selected = row != NO_ROW && selected_take(selected, row, &duration);
        *count += is_selected;
        if (is_selected && duration >= shortest) {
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

static void declare_longest(struct needs *needs, const struct query *query G_GNUC_UNUSED)
{
    need_selected(needs, BIT(KIND_API), SELECT_LENIENT, BIT(ATTR_STACK));
    need_launches(needs, GPU_KIND_BITS);
    need_spans(needs, BIT(KIND_NVTX), 0);
    need_stacks(needs, STACKS_CUDA);
    needs->aspects |= ASPECT_FOLDING;
}

static bool run_longest(struct run *run, GError **error)
{
    struct trace *trace = run->trace;
    size_t most, count = 0;
    if (!query_rows(run->query, 20, &most, error) || !run_require(run, BIT(KIND_API), error))
        return false;
    const struct selected *selected = select_spans(run->selection, KIND_API, SELECT_LENIENT);
    const struct spans *calls = trace_spans(trace, KIND_API);
    g_autoptr(GArray) rows = longest_rows(run, selected, most, &count);
    local(intervals) near = {0};
    for (size_t i = 0; i < rows->len; i++)
        intervals_add(&near, (struct interval){calls->start[g_array_index(rows, uint32_t, i)],
                                               calls->start[g_array_index(rows, uint32_t, i)] + 1});
    intervals_finish(&near);
    owned(nesting) ranges = nesting_create(trace, KIND_NVTX, BIT(STYLE_PUSH_POP), &near);

    struct table *table = run_table(run);
    table->spec.top = most;
    table->left_out = count - rows->len;
    for (size_t i = 0; i < rows->len; i++) {
        uint32_t row = g_array_index(rows, uint32_t, i);
        const struct track *thread = span_track(trace, calls, row);
        g_autoptr(GString) path = g_string_new(NULL);
        g_autoptr(GString) stack = g_string_new(NULL);
        append_range_path(path, trace, ranges,
                          range_names(trace, run->selection->selector->fold_names), thread,
                          span_interval(calls, row), "/");

        append_stack(
            stack, trace,
            stacks_find(trace_stacks(trace, STACKS_CUDA), calls->attribute[ATTR_STACK][row]),
            STACK_SEPARATOR);
        int64_t duration = 0;
        selected_take(selected, row, &duration);
        struct interval shown = selected_shown(selected, row);
        struct cell cells[14] = {integer_cell(shown.start),
                                 integer_cell(shown.end),
                                 integer_cell(duration),
                                 string_cell(run, calls->name[row]),
                                 integer_cell(thread->pid),
                                 integer_cell(thread->tid),
                                 integer_cell(calls->attribute[ATTR_CORRELATION][row]),
                                 [10] = name_cell(path->str),
                                 name_cell(stack->str),
                                 integer_cell(calls->start[row]),
                                 integer_cell(calls->end[row])};
        describe_work(run, row, cells + 7);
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
        WHOLE_CALL,
        {0}},
    0,
    "-duration_ns"};

const struct report longest_call_reports[] = {
    {"longest_calls", "The longest CUDA calls, with their GPU work, NVTX path and stack",
     declare_longest, run_longest, &longest_table, NULL, "rows=N",
     .help = "Shows 20 calls unless rows= or --limit says otherwise; 0 shows all.",
     .tabs = (const struct tab[]){{50, "calls", "Longest calls", "longest_calls:rows=100"}, {0}}},
    {0},
};
