#include "import/nsys/origin.h"

#include "import/nsys/nsys.h"
#include "import/nsys/record_reader.h"
#include "source/sqlite/sqlite.h"

/** Leaves `*number` alone if the file lacks it. */
static bool read_number(struct importer *importer, const char *table, const char *column,
                        int64_t *number, GError **error)
{
    struct record_table description = {table, {{column}}};
    local(records) rows = {0};
    if (!read_records(importer, &description, &rows, error))
        return false;
    if (rows.count && rows.field[0][0] > 0)
        *number = rows.field[0][0];
    return true;
}

static bool find_form(struct importer *importer, enum capture_form *form, GError **error)
{
    static const struct record_table table = {"META_DATA_EXPORT|EXPORT_META_DATA",
                                              {{"name", FIELD_STRING}, {"value", FIELD_STRING}}};
    static const char *const limits[] = {"EXPORT_PARAM_TIMES_TO_EXPORT",
                                         "EXPORT_PARAM_TABLES_TO_EXPORT", NULL};
    local(records) settings = {0};
    if (!read_records(importer, &table, &settings, error))
        return false;
    /* source_copy() leaves this index in every export that it writes. */
    bool may_lack_rows = sqlite_source_has_index(importer->source, "nspan_StringIds_id");
    for (size_t row = 0; row < settings.count; row++)
        may_lack_rows |=
            g_strv_contains(limits, trace_text(importer->trace, settings.field[0][row])) &&
            *trace_text(importer->trace, settings.field[1][row]);
    *form = may_lack_rows ? FORM_PART_EXPORT : FORM_EXPORT;
    return true;
}

bool trace_origin(struct trace *trace, struct capture_origin *origin, GError **error)
{
    struct importer *importer = nsys_importer_of(trace);
    *origin = (struct capture_origin){importer ? NO_VALUE : trace_session(trace)->utc_ns, NO_VALUE,
                                      FORM_ORIGINAL};
    /* The session's utc_ns would not do: it is 0 in an export with normalised times. */
    if (importer &&
        read_number(importer, "TARGET_INFO_SESSION_START_TIME", "utcEpochNs", &origin->start_ns,
                    &trace->error) &&
        read_number(importer, "ANALYSIS_DETAILS", "duration", &origin->duration_ns,
                    &trace->error) &&
        importer->is_export)
        find_form(importer, &origin->form, &trace->error);
    return trace_check(trace, error);
}
