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

bool pm_begin_profile(struct run *run, struct pm_selection *pm, GError **error)
{
    if (!run->trace->profile)
        return fail(error, ERROR_NOT_CAPTURED,
                    "a kernel's analysis was not captured; it is in Nsight Compute's .ncu-rep, "
                    "from `ncu --set full -o report PROGRAM`");
    return pm_begin(run, false, pm, error);
}

struct cell scalar_cell(const struct run *run, const struct scalar *scalar)
{
    if (!scalar)
        return NULL_CELL;
    return scalar->type == SCALAR_TEXT      ? text_cell(trace_text(run->trace, scalar->text))
           : scalar->type == SCALAR_INTEGER ? integer_cell(scalar->integer)
                                            : real_cell(scalar->real);
}

char *instance_name(const struct trace *trace, const struct instance *instance)
{
    if (instance->name || instance->number == NO_VALUE)
        return g_strdup(trace_text(trace, instance->name));
    /* Only an instruction's address is this large. */
    return g_strdup_printf(instance->number > UINT32_MAX ? "0x%" G_GINT64_MODIFIER "x"
                                                         : "%" G_GINT64_FORMAT,
                           instance->number);
}
