/* The panel's live table: the `active` report by group, and for all that is selected. */
#include "server/requests.h"

#include "reports/parse.h"

#include <string.h>

enum { GROUPS, WHOLE, QUERIES };

static bool read_grouping(const json_t *request, struct query *query, GError **error)
{
    int64_t limit;
    bool by_name = strcmp(field_text(request, "by"), "name") == 0;
    query->order = field_text(request, "order");
    const char *const columns[] = {
        "kind", "count", "total_ns", "active_ns", "active_pct", by_name ? "name" : NULL, NULL};
    if (!g_strv_contains(columns, query->order + (*query->order == '-')))
        return fail(error, ERROR_USAGE, "'order' must name a column");
    if (!field_integer(request, "limit", 1, MAX_TABLE_ROWS, &limit, error))
        return false;
    query->limit = limit;
    return query_set(query, "by", by_name ? "kind,name" : "kind", error);
}

bool answer_statistics(struct viewer *viewer, json_t *request, struct reply *reply, GError **error)
{
    owned(selector) selector = field_selector(request, error);
    owned(query) by_group = query_parse("active", NULL, NULL);
    owned(query) by_all = query_parse("active:by=all", NULL, NULL);

    if (!selector || !read_grouping(request, by_group, error))
        return false;
    /* Under --per-rank the route gives one row for a plain window, and otherwise one a rank. */
    by_all->joins_ranks = by_all->report->suits_timeline(by_all, selector);
    local(request) asked = {selector, (struct query *[QUERIES]){by_group, by_all}, QUERIES};
    g_autoptr(GPtrArray) results = engine_answers(viewer->job, &asked, error);
    if (!results)
        return false;
    const struct result *groups = results->pdata[GROUPS];
    g_autofree char *arguments = g_strconcat(" --by ", query_argument(by_group, "by"), NULL);
    reply->json = result_json(groups, by_group->limit);
    json_object_update_new(reply->json,
                           json_pack("{s:o, s:I, s:o, s:o}", "whole",
                                     result_json(results->pdata[WHOLE], MAX_TABLE_ROWS), "leftOut",
                                     (json_int_t)groups->left_out, "windows",
                                     windows_json(&asked.windows), "command",
                                     command_json(viewer, "active", arguments, &asked)));
    return true;
}
