/* Generic events, such as ftrace's, with their types and sources. */
#include "reports/report.h"

static bool require_generic(struct run *run, enum trace_part part, GError **error)
{
    const struct generic_events *generic = trace_generic(run->trace, part);
    bool is_captured = part == PART_GENERIC_EVENTS
                           ? generic->events.count
                           : generic->types && (generic->types->len || generic->sources->len);
    return is_captured || run_lacks(run, TOPIC_GENERIC_EVENTS, "generic events", error);
}

static void declare_events(struct needs *needs, const struct query *query G_GNUC_UNUSED)
{
    need_part(needs, PART_GENERIC_EVENTS);
    needs->aspects |= ASPECT_WINDOW | ASPECT_NAME | ASPECT_PID | ASPECT_TID;
}

static bool run_events(struct run *run, GError **error)
{
    if (!require_generic(run, PART_GENERIC_EVENTS, error))
        return false;
    const struct generic_events *generic = &run->trace->generic;
    int64_t *const *field = generic->events.field;
    g_autofree uint32_t *order = sorted_rows(generic->events.count, field[GENERIC_TIME], NULL);
    bool has_threads = false;
    for (size_t row = 0; row < generic->events.count; row++)
        has_threads |= field[GENERIC_TID][row] != NO_VALUE;
    run->idle_aspects = has_threads ? 0 : ASPECT_TID;
    struct table *table = run_table(run);
    for (size_t i = 0; i < generic->events.count; i++) {
        uint32_t row = order[i];
        if (!selection_has_moment(run->selection, field[GENERIC_TIME][row]) ||
            !selection_has_name(run->selection,
                                generic_event_name(run->trace->strings, generic, row)))
            continue;
        json_auto_t *data = generic_event_data(run->trace->strings, generic, row);
        g_autofree char *text = json_dumps(data, JSON_COMPACT);
        if (generic_is_unparsed(data))
            result_note(run->result,
                        "the data of some events cannot be read as a JSON object, so its "
                        "text is under the key \"" GENERIC_UNPARSED "\"");
        if (selection_has_thread(run->selection, generic_event_pid(generic, row, data),
                                 field[GENERIC_TID][row]) &&
            !TABLE_ADD(
                table, integer_cell(field[GENERIC_TIME][row]),
                integer_cell(field[GENERIC_RAW_TIME][row]), integer_cell(field[GENERIC_TYPE][row]),
                name_cell(generic_event_name(run->trace->strings, generic, row)), text_cell(text)))
            break;
    }
    return true;
}

static void declare_classes(struct needs *needs, const struct query *query G_GNUC_UNUSED)
{
    need_part(needs, PART_GENERIC_CLASSES);
    needs->aspects |= ASPECT_NAME;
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

const struct report generic_reports[] = {
    {"generic_events", "Every generic event with its fields; try -f jsonl", declare_events,
     run_events, &event_table},
    {"generic_types", "The types of generic events", declare_classes, run_classes, &type_table,
     "types"},
    {"generic_sources", "The sources of generic events", declare_classes, run_classes,
     &source_table},
    {0},
};
