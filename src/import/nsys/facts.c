#include "import/nsys/facts.h"

#include "base/units.h"
#include "import/nsys/advice.h"
#include "import/nsys/record_reader.h"

#include <string.h>

enum { NAME, VALUE };

static bool read_settings(struct importer *importer, const char *table, struct records *rows,
                          GError **error)
{
    struct record_table description = {table, {{"name", FIELD_STRING}, {"value", FIELD_STRING}}};
    return read_records(importer, &description, rows, error);
}

/** The string of the named setting, or 0. */
static uint32_t setting(const struct trace *trace, const struct records *rows, const char *name)
{
    for (size_t row = 0; row < rows->count; row++)
        if (strcmp(trace_text(trace, rows->field[NAME][row]), name) == 0)
            return rows->field[VALUE][row];
    return 0;
}

static bool import_recording(struct importer *importer, GError **error)
{
    struct trace *trace = importer->trace;
    local(records) rows = {0};
    if (!read_settings(importer, RECORDING_TABLE, &rows, error))
        return false;
    for (size_t row = 0; row < rows.count; row++)
        build_fact(trace, PART_SESSION, false, trace_text(trace, rows.field[NAME][row]),
                   trace_text(trace, rows.field[VALUE][row]));
    return true;
}

bool import_session(struct importer *importer, GError **error)
{
    static const struct record_table start_table = {"TARGET_INFO_SESSION_START_TIME",
                                                    {{"utcEpochNs"}}};
    struct trace *trace = importer->trace;
    local(records) start = {0};
    local(records) system = {0};
    local(records) capture = {0};
    local(records) export = {0};
    if (!read_records(importer, &start_table, &start, error) ||
        !read_settings(importer, "TARGET_INFO_SYSTEM_ENV", &system, error) ||
        !read_settings(importer, "META_DATA_CAPTURE", &capture, error) ||
        !read_settings(importer, "META_DATA_EXPORT|EXPORT_META_DATA", &export, error))
        return false;

    struct session *session = &trace->session;
    if (start.count && start.field[0][0] >= 0 && start.field[0][0] <= MAX_TIME)
        session->utc_ns = start.field[0][0];
    /* Such an export already counts its timestamps from 1970. */
    if (g_ascii_strcasecmp(
            trace_text(trace, setting(trace, &export, "EXPORT_PARAM_TIME_NORMALIZE")), "true") == 0)
        session->utc_ns = 0;
    parse_integer(trace_text(trace, setting(trace, &system, "CpuCores")), 1, 1 << 20,
                  &session->core_count, NULL);
    session->host = setting(trace, &system, "Hostname");
    session->launch = setting(trace, &capture, "PROCESS_0:COMMAND");

    static const char *const shown[][2] = {{"EXPORT_PRODUCT_VERSION", "exported by"},
                                           {"EXPORT_SCHEMA_VERSION", "schema"},
                                           {"NSPAN_SYNTHETIC", "synthetic"}};
    for (size_t i = 0; i < G_N_ELEMENTS(shown); i++) {
        uint32_t value = setting(trace, &export, shown[i][0]);
        if (value)
            build_fact(trace, PART_SESSION, g_str_has_prefix(shown[i][0], "NSPAN"), shown[i][1],
                       trace_text(trace, value));
    }
    return import_recording(importer, error);
}

struct listener {
    struct trace *trace;
    enum trace_part part;
};

static void remark(void *context, bool is_warning, const char *topic, const char *text)
{
    const struct listener *listener = context;
    build_fact(listener->trace, listener->part, is_warning, topic, text);
}

bool import_facts(struct importer *importer, enum trace_part part, GError **error)
{
    struct source *source = importer->source;
    build_fact(importer->trace, part, false, "format", source->format);
    build_fact(importer->trace, part, false, "reader", source->reader);
    return !source->methods->describe ||
           source->methods->describe(source, part == PART_INVENTORY, remark,
                                     &(struct listener){importer->trace, part}, error);
}

bool import_environment(struct importer *importer, GError **error)
{
    static const char *const tables[] = {"TARGET_INFO_SYSTEM_ENV", "META_DATA_CAPTURE"};
    struct trace *trace = importer->trace;
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++) {
        local(records) rows = {0};
        if (!read_settings(importer, tables[i], &rows, error))
            return false;
        for (size_t row = 0; row < rows.count; row++) {
            const char *name = trace_text(trace, rows.field[NAME][row]);
            if (strstr(name, "Environment") || strstr(name, "ENVIRONMENT"))
                build_environment(trace, name, trace_text(trace, rows.field[VALUE][row]));
        }
    }
    return true;
}
