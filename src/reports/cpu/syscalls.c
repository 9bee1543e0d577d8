/* System calls by process, from ftrace's events or else from their own table. */
#include "reports/report.h"

#include <string.h>

static void declare_syscalls(struct needs *needs, const struct query *query G_GNUC_UNUSED)
{
    need_part(needs, PART_GENERIC_EVENTS);
    need_selected(needs, BIT(KIND_SYSCALL), SELECT_STRICT, 0);
}

static bool run_syscalls(struct run *run, GError **error)
{
    const struct generic_events *generic = trace_generic(run->trace, PART_GENERIC_EVENTS);
    struct table *table = NULL;
    for (size_t row = 0; row < generic->events.count; row++) {
        if (strcmp(generic_event_name(run->trace->strings, generic, row),
                   "raw_syscalls:sys_enter") != 0)
            continue;
        table = table ? table : run_table(run);
        if (!selection_has_moment(run->selection, generic->events.field[GENERIC_TIME][row]))
            continue;
        json_auto_t *data = generic_event_data(run->trace->strings, generic, row);
        int64_t pid = generic_event_pid(generic, row, data);
        if (pid != NO_VALUE && selection_has_thread(run->selection, pid, NO_VALUE))
            TABLE_ADD(table, integer_cell(pid), integer_cell(1));
    }
    if (table) {
        run->idle_aspects = ALL_ASPECTS & ~(ASPECT_WINDOW | ASPECT_PID);
        return true;
    }
    if (!trace_count(run->trace, BIT(KIND_SYSCALL)))
        return run_lacks(run, TOPIC_SYSTEM_CALLS, "system calls", error);
    const struct selected *calls = select_spans(run->selection, KIND_SYSCALL, SELECT_STRICT);
    table = run_table(run);
    for (size_t row = 0; row < calls->count; row++)
        if (selected_has(calls, row))
            TABLE_ADD(table, integer_cell(span_track(run->trace, calls->spans, row)->pid),
                      integer_cell(1));
    return true;
}

static const struct table_spec syscall_table = {
    NULL,
    "System calls by process",
    "Percentages are shares of all selected system calls.",
    (const struct column[]){{"pid", COLUMN_ID},
                            {"count", COLUMN_COUNT, NULL, FOLD_SUM},
                            {"count_pct", COLUMN_PERCENT, "Share of all system calls", FOLD_SHARE,
                             "count", .flags = WITH_BAR},
                            {0}},
    TABLE_GROUPED | TABLE_RANKED,
    "-count"};

const struct report syscall_reports[] = {
    {"syscalls", "System calls by process", declare_syscalls, run_syscalls, &syscall_table},
    {0},
};
