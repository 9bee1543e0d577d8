/* The panel's live table: the `active` report by group, and for all that is selected. */
#include "server/requests.h"

#include "base/text.h"
#include "reports/parse.h"

#include <string.h>

enum { GROUPS, WHOLE, QUERIES };

static bool read_grouping(const json_t *request, struct query *query, GError **error)
{
    int64_t limit;
    const char *by = field_text(request, "by");
    bool by_name = strcmp(by, "name") == 0, by_class = strcmp(by, "class") == 0;
    query->order = field_text(request, "order");
    const char *const columns[] = {
        by_class ? "class" : "kind", "count", "total_ns", "active_ns", "active_pct",
        by_name ? "name" : NULL,     NULL};
    if (!g_strv_contains(columns, query->order + (*query->order == '-')))
        return fail(error, ERROR_USAGE, "'order' must name a column");
    if (!field_integer(request, "limit", 1, MAX_TABLE_ROWS, &limit, error))
        return false;
    query->limit = limit;
    const json_t *classes = json_object_get(request, "classes");
    for (size_t i = 0; i < json_array_size(classes); i++)
        if (!query_set(query, "class", json_string_value(json_array_get(classes, i)) ?: "=", error))
            return false;
    for (const char *const *name = (const char *[]){"exclusive", "total", NULL}; *name; name++)
        if (json_is_true(json_object_get(request, *name)) && !query_set(query, *name, NULL, error))
            return false;
    return query_set(query, "by", by_name ? "kind,name" : by_class ? "class" : "kind", error);
}

static char *flags_of(const struct query *query)
{
    GString *flags = g_string_new(" --by ");
    g_string_append(flags, query_argument(query, "by"));
    g_auto(GStrv) classes = g_strsplit(query_argument(query, "class") ?: "", "\n", -1);
    for (char **class = classes; *class; class ++) {
        g_autofree char *word = shell_word(*class);
        g_string_append_printf(flags, " --class %s", word);
    }
    g_string_append(flags, query_argument(query, "exclusive") ? " --exclusive" : "");
    g_string_append(flags, query_argument(query, "total") ? " --total" : "");
    return g_string_free(flags, FALSE);
}

/** With "total", the row for all is the second table, and otherwise it is in "whole". */
bool answer_statistics(struct viewer *viewer, json_t *request, struct reply *reply, GError **error)
{
    owned(selector) selector = field_selector(request, "selection", error);
    owned(query) by_group = query_parse("active", NULL, NULL);
    owned(query) by_all = query_parse("active:by=all", NULL, NULL);
    if (!selector || !read_grouping(request, by_group, error))
        return false;
    /* Under --per-rank the route gives one row for a plain window, and otherwise one a rank. */
    by_all->joins_ranks = by_all->report->suits_timeline(by_all, selector);
    local(request) asked = {selector, (struct query *[QUERIES]){by_group, by_all},
                            query_argument(by_group, "total") ? WHOLE : QUERIES};
    g_autoptr(GPtrArray) results = engine_answers(viewer->job, &asked, error);
    if (!results)
        return false;
    const struct result *groups = results->pdata[GROUPS];
    g_autofree char *arguments = flags_of(by_group);
    reply->json = result_json(groups, by_group->limit);
    json_object_update_new(
        reply->json,
        json_pack("{s:o*, s:I, s:o, s:o, s:o}", "whole",
                  asked.count > WHOLE ? result_json(results->pdata[WHOLE], MAX_TABLE_ROWS) : NULL,
                  "leftOut", (json_int_t)result_table_at(groups, 0)->left_out, "windows",
                  windows_json(&asked.windows), "ranks", windows_json(&asked.ranks), "command",
                  command_json(viewer, "active", arguments, &asked)));
    return true;
}
