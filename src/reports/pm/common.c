#include "reports/pm/common.h"

void declare_pm(struct needs *needs, const struct query *query G_GNUC_UNUSED)
{
    needs->aspects |= ASPECT_WINDOW | ASPECT_EDGES | ASPECT_KIND | ASPECT_TRACK | ASPECT_GPU |
                      ASPECT_STREAM | ASPECT_PID | ASPECT_TID | ASPECT_NAME;
}

bool pm_begin(struct run *run, bool has_kernel_time, struct pm_selection *pm, GError **error)
{
    const struct query *query = run->query;
    pm->is_absolute = !has_kernel_time || query_argument(query, "absolute");
    pm->takes_padding = query_argument(query, "all-samples");
    if (!pm_selection_init(pm, run->selection, query_argument(query, "result"),
                           query_argument(query, "metric"), error))
        return false;
    if (!pm->profile->launches->len)
        return fail(error, ERROR_NOT_CAPTURED, "the report has no profiled kernels");
    return pm->launches->len ||
           fail(error, ERROR_NOT_CAPTURED, "no result is selected; `nspan pm list` shows them all");
}
