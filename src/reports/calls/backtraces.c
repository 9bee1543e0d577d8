/* Calls with their stacks, and time by stack. */
#include "reports/report.h"

#include "analysis/host/samples.h"
#include "reports/calls/columns.h"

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
     (const struct column[]){{"kind", COLUMN_TEXT}, CALL, STACK, WHOLE_CALL, {0}}, TABLE_RANKED,
     "-duration_ns"},
    {0},
};

static void add_backtraces(struct run *run, size_t kind, const struct stacks *stacks,
                           struct table *sums, struct table *list)
{
    const struct selected *selected = select_spans(run->selection, kind, SELECT_STRICT);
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
        struct interval shown = selected_shown(selected, row);
        TABLE_ADD(list, family, integer_cell(shown.start), integer_cell(shown.end),
                  integer_cell(duration), name, integer_cell(thread->pid),
                  integer_cell(thread->tid), text_cell(text->str), integer_cell(calls->start[row]),
                  integer_cell(calls->end[row]));
    }
}

static const struct {
    const char *argument;
    size_t kind;
    enum stack_set stacks;
} families[] = {{"osrt", KIND_OSRT, STACKS_OSRT},
                {"cuda", KIND_API, STACKS_CUDA},
                {"syscall", KIND_SYSCALL, STACKS_SYSCALL}};

static bool is_asked(const struct query *query, size_t family)
{
    return !g_hash_table_size(query->arguments) || query_argument(query, families[family].argument);
}

static void declare_backtraces(struct needs *needs, const struct query *query)
{
    for (size_t i = 0; i < G_N_ELEMENTS(families); i++) {
        if (!is_asked(query, i))
            continue;
        need_selected(needs, BIT(families[i].kind), SELECT_STRICT, BIT(ATTR_STACK));
        need_stacks(needs, families[i].stacks);
    }
}

static bool run_backtraces(struct run *run, GError **error)
{
    struct table *sums = NULL, *list = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(families); i++) {
        if (!is_asked(run->query, i) || !trace_stacks(run->trace, families[i].stacks)->count)
            continue;
        sums = sums ? sums : run_table(run);
        list = list ? list : result_add_table(run->result, &backtrace_tables[1]);
        add_backtraces(run, families[i].kind, trace_stacks(run->trace, families[i].stacks), sums,
                       list);
    }
    if (query_argument(run->query, "osrt"))
        return sums || run_lacks(run, TOPIC_OS_STACKS, "OS call stacks", error);
    return sums || run_lacks(run, TOPIC_CALL_STACKS, "call stacks", error);
}

const struct report backtrace_reports[] = {
    {"backtraces", "Calls with their stacks, and time by stack", declare_backtraces, run_backtraces,
     backtrace_tables, NULL, "osrt cuda syscall", .has_several_tables = true},
    {0},
};
