/* Generic events, such as ftrace's, and the output that the profiled processes wrote. */
#include "reports/families.h"

#include <string.h>

static bool require_generic(struct run *run, enum trace_part part, GError **error)
{
    trace_load(run->trace, part);
    const struct generic_events *generic = &run->trace->generic;
    bool is_captured = part == PART_GENERIC_EVENTS
                           ? generic->events.count
                           : generic->types && (generic->types->len || generic->sources->len);
    return is_captured || run_lacks(run, part, "generic events", "--ftrace=EVENT,...", error);
}

static const char *type_name(const struct run *run, size_t row)
{
    const struct generic_events *generic = &run->trace->generic;
    const struct generic_class *type =
        generic_find(generic->types, generic->events.field[GENERIC_TYPE][row]);
    return trace_text(run->trace, type ? type->name : 0);
}

/** ftrace's "pid" is what user space calls a thread; the export may know the process too. */
static int64_t event_pid(const struct run *run, size_t row, const json_t *data)
{
    double pid;
    if (generic_number(json_object_get(data, "common_pid"), &pid) && pid >= 0 && pid <= UINT32_MAX)
        return (int64_t)pid;
    return run->trace->generic.events.field[GENERIC_PID][row];
}

static bool run_events(struct run *run, GError **error)
{
    if (!require_generic(run, PART_GENERIC_EVENTS, error))
        return false;
    const struct generic_events *generic = &run->trace->generic;
    int64_t *const *field = generic->events.field;
    g_autofree uint32_t *order = sorted_rows(generic->events.count, field[GENERIC_TIME], NULL);
    struct table *table = run_table(run);
    for (size_t i = 0; i < generic->events.count; i++) {
        uint32_t row = order[i];
        if (!selection_has_moment(run->selection, field[GENERIC_TIME][row]) ||
            !selection_has_name(run->selection, type_name(run, row)))
            continue;
        json_auto_t *data = generic_event_data(run->trace, generic, row);
        g_autofree char *text = json_dumps(data, JSON_COMPACT);
        if (selection_has_thread(run->selection, event_pid(run, row, data),
                                 field[GENERIC_TID][row]) &&
            !TABLE_ADD(table, integer_cell(field[GENERIC_TIME][row]),
                       integer_cell(field[GENERIC_RAW_TIME][row]),
                       integer_cell(field[GENERIC_TYPE][row]), name_cell(type_name(run, row)),
                       text_cell(text)))
            break;
    }
    return true;
}

static bool run_classes(struct run *run, GError **error)
{
    if (!require_generic(run, PART_GENERIC_CLASSES, error))
        return false;
    bool of_types = run->query->report->data;
    const GArray *classes = of_types ? run->trace->generic.types : run->trace->generic.sources;
    struct table *table = run_table(run);
    for (size_t i = 0; i < classes->len; i++) {
        const struct generic_class *class = &g_array_index(classes, struct generic_class, i);
        g_autofree char *text = json_dumps(class->data, JSON_COMPACT);
        const struct cell cells[] = {integer_cell(class->id), integer_cell(class->source_id),
                                     string_cell(run, class->name), text_cell(text)};
        if (selection_has_name(run->selection, trace_text(run->trace, class->name)))
            table_add(table, cells + !of_types);
    }
    return true;
}

static bool run_syscalls(struct run *run, GError **error)
{
    trace_load(run->trace, PART_GENERIC_EVENTS);
    const struct generic_events *generic = &run->trace->generic;
    struct table *table = NULL;
    for (size_t row = 0; row < generic->events.count; row++) {
        if (strcmp(type_name(run, row), "raw_syscalls:sys_enter") != 0)
            continue;
        table = table ? table : run_table(run);
        if (!selection_has_moment(run->selection, generic->events.field[GENERIC_TIME][row]))
            continue;
        json_auto_t *data = generic_event_data(run->trace, generic, row);
        int64_t pid = event_pid(run, row, data);
        if (pid != NO_VALUE && selection_has_thread(run->selection, pid, NO_VALUE))
            TABLE_ADD(table, integer_cell(pid), integer_cell(1));
    }
    if (table)
        return true;
    if (!trace_spans(run->trace, KIND_SYSCALL, 0)->census.count)
        return run_lacks(run, PART_GENERIC_EVENTS, "system calls",
                         "--ftrace=raw_syscalls/sys_enter", error);
    const struct selected *calls = select_spans(run->selection, KIND_SYSCALL, 0, SELECT_STRICT);
    table = run_table(run);
    for (size_t row = 0; row < calls->count; row++)
        if (selected_has(calls, row))
            TABLE_ADD(table, integer_cell(span_track(run->trace, calls->spans, row)->pid),
                      integer_cell(1));
    return true;
}

static bool run_output(struct run *run, GError **error)
{
    const struct records *streams = trace_records(run->trace, RECORDS_OUTPUT);
    if (!streams->count)
        return run_lacks(run, PART_RECORDS + RECORDS_OUTPUT, "stdout and stderr", "COMMAND", error);
    struct table *table = run_table(run);
    for (size_t row = 0; row < streams->count; row++) {
        const char *file = trace_text(run->trace, streams->field[OUTPUT_FILE][row]);
        const char *stream = strstr(file, "stdout")   ? "stdout"
                             : strstr(file, "stderr") ? "stderr"
                                                      : NULL;
        if (selection_has_thread(run->selection, streams->field[OUTPUT_PID][row], NO_VALUE) &&
            selection_has_name(run->selection, file))
            TABLE_ADD(table, integer_cell(streams->field[OUTPUT_PID][row]), text_cell(stream),
                      text_cell(file),
                      text_cell(trace_text(run->trace, streams->field[OUTPUT_TEXT][row])));
    }
    return true;
}

#define DESCRIPTION                                  \
    {"source_id", COLUMN_ID}, {"name", COLUMN_TEXT}, \
    {                                                \
        "data", COLUMN_JSON, "Its description"       \
    }

static const struct table_spec event_table = {
    NULL, "Generic events", NULL,
    (const struct column[]){
        {"timestamp_ns", COLUMN_TIME},
        {"raw_timestamp", COLUMN_ID, "On the source's own clock", .flags = MACHINES_ONLY},
        {"type_id", COLUMN_ID, .flags = MACHINES_ONLY},
        {"name", COLUMN_TEXT, "Of its type"},
        {"data", COLUMN_JSON, "Its fields"},
        {0}},
    TABLE_STREAMED};
static const struct table_spec type_table = {
    NULL, "Types of generic events", NULL,
    (const struct column[]){{"type_id", COLUMN_ID}, DESCRIPTION, {0}}};
static const struct table_spec source_table = {NULL, "Sources of generic events", NULL,
                                               (const struct column[]){DESCRIPTION, {0}}};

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

static const struct table_spec output_table = {
    NULL, "What the processes printed", NULL,
    (const struct column[]){{"pid", COLUMN_ID},
                            {"stream", COLUMN_TEXT, "stdout or stderr"},
                            {"file", COLUMN_TEXT, .flags = MACHINES_ONLY},
                            {"content", COLUMN_TEXT, .flags = PARAGRAPH | UNCUT},
                            {0}},
    TABLE_LIST};

const struct report generic_reports[] = {
    {"syscalls", "System calls by process", run_syscalls, &syscall_table},
    {"generic_events", "Every generic event with its fields; try -f jsonl", run_events,
     &event_table},
    {"generic_types", "The types of generic events", run_classes, &type_table, "types"},
    {"generic_sources", "The sources of generic events", run_classes, &source_table},
    {"process_output", "Captured stdout and stderr", run_output, &output_table,
     .help = "The output has no timestamps, so the window does not apply."},
    {0},
};
