/* The selection's critical path, as finely as one view of the timeline needs it. */
#include "server/requests.h"

#include "analysis/path/labels.h"
#include "base/kernel_names.h"
#include "reports/parse.h"

#include <inttypes.h>

enum { MOST_SLICES = 50000 };

/** `known` holds the short names by the address of the full ones. */
static json_t *name_json(struct cell name, GHashTable *known)
{
    if (name.type != CELL_TEXT)
        return json_string("");
    char *brief = g_hash_table_lookup(known, name.text);
    if (!brief)
        g_hash_table_insert(known, (void *)name.text, brief = short_kernel_name(name.text));
    return text_json(brief);
}

static json_t *piece_json(const struct table *table, size_t row, GHashTable *names)
{
    json_t *times = json_array();
    size_t first = table_column(table, "kernels_ns");
    for (enum cause cause = 0; cause < CAUSES; cause++)
        json_array_append_new(times, json_integer(table_cell(table, row, first + cause).integer));
    return json_pack("{s:o, s:o, s:s, s:o, s:o?, s:o, s:o, s:o, s:o, s:b, s:I, s:o}", "start",
                     id_json(table, row, "start_ns"), "end", id_json(table, row, "end_ns"), "cause",
                     table_get(table, row, "cause").text, "name",
                     name_json(table_get(table, row, "name"), names), "rank",
                     table->has_rank ? id_json(table, row, "rank") : NULL, "pid",
                     id_json(table, row, "pid"), "tid", id_json(table, row, "tid"), "gpu",
                     id_json(table, row, "gpu"), "stream", id_json(table, row, "stream"),
                     "isInferred", table_get(table, row, "is_inferred").integer != 0, "count",
                     (json_int_t)table_get(table, row, "pieces").integer, "times", times);
}

bool answer_path(struct viewer *viewer, json_t *request, struct reply *reply, GError **error)
{
    int64_t start, end, slices;
    if (!field_integer(request, "start", -INT64_MAX, INT64_MAX - 1, &start, error) ||
        !field_integer(request, "end", start + 1, INT64_MAX, &end, error) ||
        !field_integer(request, "slices", 1, MOST_SLICES, &slices, error))
        return false;
    g_autofree char *text = g_strdup_printf(
        "path_trace:slices=%" PRId64 ":from=%" PRId64 ":to=%" PRId64, slices, start, end);
    owned(selector) selector = field_selector(request, "selection", error);
    owned(query) query = selector ? query_parse(text, NULL, error) : NULL;
    owned(result) result = query ? engine_answer(viewer->job, selector, query, error) : NULL;
    if (!result)
        return false;
    g_autoptr(GHashTable) names = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    const struct table *table = result->tables->len ? result->tables->pdata[0] : NULL;
    json_t *pieces = json_array(), *causes = json_array();
    for (size_t row = 0; table && row < table->row_count; row++)
        json_array_append_new(pieces, piece_json(table, row, names));
    for (enum cause cause = 0; cause < CAUSES; cause++)
        json_array_append_new(causes, json_string(cause_names[cause]));
    reply->json = json_pack("{s:o, s:o}", "causes", causes, "pieces", pieces);
    return true;
}
