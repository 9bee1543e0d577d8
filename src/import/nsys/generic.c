#include "import/nsys/generic.h"

#include "import/nsys/record_reader.h"

enum { CLASS_ID, CLASS_SOURCE, CLASS_NAME, CLASS_JSON, CLASS_FORMAT };

static int compare_classes(const void *a, const void *b)
{
    return compare_integers(((const struct generic_class *)a)->id,
                            ((const struct generic_class *)b)->id);
}

static GArray *make_classes(struct trace *trace, const struct records *rows)
{
    GArray *classes = g_array_new(FALSE, FALSE, sizeof(struct generic_class));
    for (size_t row = 0; row < rows->count; row++) {
        int64_t *const *field = rows->field;
        struct generic_class class = {field[CLASS_ID][row], field[CLASS_SOURCE][row],
                                      field[CLASS_NAME][row],
                                      generic_parse(trace_text(trace, field[CLASS_JSON][row]))};
        if (!json_is_object(class.data)) {
            json_decref(class.data);
            class.data = json_pack("{ss}", "Name", trace_text(trace, class.name));
            if (field[CLASS_FORMAT][row])
                json_object_set_new(class.data, "Format",
                                    json_string(trace_text(trace, field[CLASS_FORMAT][row])));
        }
        const char *name = json_string_value(json_object_get(class.data, "Name"));
        if (name && !class.name)
            class.name = strings_add(trace->strings, name);
        g_array_append_val(classes, class);
    }
    g_array_sort(classes, compare_classes);
    return classes;
}

/** Completes the types whose JSON does not list their fields. */
static void add_fields(struct trace *trace, const struct records *rows)
{
    enum { TYPE, INDEX, NAME };
    g_autofree uint32_t *order = sorted_rows(rows->count, rows->field[INDEX], NULL);
    for (size_t i = 0; i < rows->count; i++) {
        uint32_t row = order[i];
        const struct generic_class *type =
            generic_find(trace->generic.types, rows->field[TYPE][row]);
        if (!type || (uint64_t)rows->field[INDEX][row] > UINT16_MAX)
            continue;
        json_t *fields = json_object_get(type->data, "Fields");
        if (!json_is_array(fields))
            json_object_set_new(type->data, "Fields", fields = json_array());
        while (json_array_size(fields) < (size_t)rows->field[INDEX][row])
            json_array_append_new(fields, json_null());
        if (json_array_size(fields) == (size_t)rows->field[INDEX][row])
            json_array_append_new(
                fields, json_pack("{ss}", "Name", trace_text(trace, rows->field[NAME][row])));
    }
}

bool import_generic_classes(struct importer *importer, GError **error)
{
    static const struct record_table source_table = {"GENERIC_EVENT_SOURCES",
                                                     {{"sourceId"},
                                                      {"sourceId"},
                                                      {"nameId", FIELD_STRING},
                                                      {"data", FIELD_STRING},
                                                      {"ftraceFormat", FIELD_STRING}}};
    static const struct record_table type_table = {"GENERIC_EVENT_TYPES",
                                                   {{"typeId"},
                                                    {"sourceId"},
                                                    {"nameId", FIELD_STRING},
                                                    {"data", FIELD_STRING},
                                                    {"ftraceFormat", FIELD_STRING}}};
    static const struct record_table field_table = {
        "GENERIC_EVENT_TYPE_FIELDS", {{"typeId"}, {"fieldIdx"}, {"fieldNameId", FIELD_STRING}}};
    if (!claim_part(importer, PART_GENERIC_CLASSES))
        return true;
    local(records) sources = {0};
    local(records) types = {0};
    local(records) fields = {0};
    if (!read_records(importer, &source_table, &sources, error) ||
        !read_records(importer, &type_table, &types, error) ||
        !read_records(importer, &field_table, &fields, error))
        return false;
    importer->trace->generic.sources = make_classes(importer->trace, &sources);
    importer->trace->generic.types = make_classes(importer->trace, &types);
    add_fields(importer->trace, &fields);
    return true;
}

bool import_generic_events(struct importer *importer, GError **error)
{
    static const struct record_table event_table = {"GENERIC_EVENTS",
                                                    {{"timestamp", FIELD_TIME},
                                                     {"rawTimestamp"},
                                                     {"typeId"},
                                                     {"globalTid", FIELD_PID},
                                                     {"globalTid", FIELD_TID},
                                                     {"data", FIELD_STRING},
                                                     {"genericEventId"}}};
    static const struct record_table value_table = {"GENERIC_EVENT_DATA",
                                                    {{"genericEventId"},
                                                     {"fieldIdx"},
                                                     {"intVal"},
                                                     {"uintVal"},
                                                     {"floatVal", FIELD_REAL},
                                                     {"doubleVal", FIELD_REAL}}};
    struct generic_events *generic = &importer->trace->generic;
    if (!claim_part(importer, PART_GENERIC_EVENTS))
        return true;
    if (!import_generic_classes(importer, error) ||
        !read_records(importer, &event_table, &generic->events, error) ||
        !read_records(importer, &value_table, &generic->values, error))
        return false;
    if (generic->events.warning)
        build_fact(importer->trace, PART_GENERIC_EVENTS, true, "skipped", generic->events.warning);
    generic->value_order =
        sorted_rows(generic->values.count, generic->values.field[GENERIC_VALUE_EVENT], NULL);
    return true;
}
