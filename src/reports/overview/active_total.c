#include "reports/overview/active_total.h"

/** A GPU, a thread or a stretch of time has no part in the windows of the other files. */
static bool is_by_place(const struct table *groups)
{
    static const char *const places[] = {"rank", "gpu", "process", "thread", "start_ns", NULL};
    for (size_t i = 0; i < groups->column_count; i++)
        if (g_strv_contains(places, groups->columns[i].name))
            return true;
    return false;
}

static bool add_total(struct run *run, bool (*tally)(struct run *, GError **), GError **error)
{
    owned(query) all = query_create(run->query->report);
    owned(result) own = result_create();
    own->rank = run->result->rank;
    own->per_rank = run->result->per_rank;
    struct run whole = *run;
    whole.query = all;
    whole.result = own;
    if (!query_set(all, "by", "all", error) || !tally(&whole, error))
        return false;
    struct table *total = own->tables->pdata[0];
    total->spec.name = "total";
    total->spec.title = "All that is selected";
    total->spec.caption = NULL;
    total->spec.flags |= TABLE_WHOLE;
    g_ptr_array_set_size(own->notes, 0);
    result_merge(run->result, own);
    return true;
}

bool finish_active(struct run *run, bool (*tally)(struct run *, GError **), GError **error)
{
    bool has_total = query_argument(run->query, "total");
    if (run->result->rank != NO_VALUE && !run->result->per_rank)
        result_note(run->result,
                    "active time and the window are summed over %s; --by rank keeps them apart",
                    has_total && !is_by_place(run->result->tables->pdata[0])
                        ? "the files"
                        : "the files that have the group");
    return !has_total || add_total(run, tally, error);
}

void share_total_window(struct result *result)
{
    struct table *groups = result_table(result, "active"), *total = result_table(result, "total");
    if (!total || is_by_place(groups))
        return;
    for (size_t row = 0; row < groups->row_count; row++)
        table_set(groups, row, table_column(groups, "window_ns"), table_get(total, 0, "window_ns"));
}
