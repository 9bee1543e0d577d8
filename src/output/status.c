#include "output/status.h"

/** Messages hold paths, which can be any bytes. */
static json_t *valid_string(const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    return json_string(valid);
}

static json_t *notes_json(const GPtrArray *notes)
{
    json_t *list = json_array();
    for (size_t i = 0; i < notes->len; i++)
        json_array_append_new(list, valid_string(notes->pdata[i]));
    return list;
}

static json_t *standing_json(struct standing standing)
{
    return json_pack("{s:s, s:b}", "status", status_name(standing.status), "is_partial",
                     standing.is_partial);
}

json_t *report_status_json(const char *name, const struct result *result,
                           const struct writer *writer)
{
    json_t *tables = json_object();
    for (size_t i = 0; !result->failure && i < result->tables->len; i++) {
        const struct table *table = result_table_at(result, i);
        g_autofree char *key = writer_key(writer, table);
        json_object_set_new(tables, key, standing_json(result_standing(result, table->spec.name)));
    }
    struct standing standing = result_standing(result, NULL);
    return json_pack("{s:o, s:s, s:b, s:o?, s:o, s:o}", "report", valid_string(name), "status",
                     status_name(standing.status), "is_partial", standing.is_partial, "error",
                     result->failure ? valid_string(result->failure->message) : NULL, "notes",
                     notes_json(result->notes), "tables", tables);
}

json_t *run_status_json(json_t *reports, const GPtrArray *notes)
{
    return json_pack("{s:O, s:o}", "reports", reports, "notes", notes_json(notes));
}
