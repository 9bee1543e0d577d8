#include "reports/pm/pm.h"

#include "reports/families.h"

bool pm_begin(struct run *run, bool has_kernel_time, struct pm_selection *pm, GError **error)
{
    const struct query *query = run->query;
    pm->is_absolute = !has_kernel_time || query_argument(query, "absolute");
    pm->takes_padding = query_argument(query, "all-samples");
    if (!pm_selection_init(pm, run->selection, query_argument(query, "result"),
                           query_argument(query, "metric"), error))
        return false;
    if (!pm->profile->results->len)
        return fail(error, ERROR_NOT_CAPTURED, "the report has no profiled kernels");
    return pm->results->len ||
           fail(error, ERROR_NOT_CAPTURED, "no result is selected; `nspan pm list` shows them all");
}

#define CHOICE "result=N metric=REGEX"
#define SAMPLE_CHOICE CHOICE " all-samples absolute"
#define SAMPLE_HELP                                                                               \
    "It covers each kernel's own run, without other contexts' samples; :all-samples takes every " \
    "stored sample. --time counts from each kernel's start, or with :absolute along the axis on " \
    "which the results lie end to end."

const struct report pm_reports[] = {
    {"pm_list", "Nsight Compute: the profiled kernels and their sampled metrics", run_pm_list,
     pm_list_tables, NULL, CHOICE, .has_several_tables = true},
    {"pm_stats", "Nsight Compute: sum, mean, extremes and percentiles of each sampled metric",
     run_pm_stats, &pm_stats_table, NULL, SAMPLE_CHOICE, NULL, SAMPLE_HELP},
    {"pm_timeline", "Nsight Compute: the sampled metrics, sample by sample", run_pm_timeline,
     &pm_timeline_table, NULL, SAMPLE_CHOICE, NULL, SAMPLE_HELP},
    {"pm_chart", "What `nspan pm timeline` draws", run_pm_chart, pm_chart_tables, NULL,
     SAMPLE_CHOICE, .is_unlisted = true, .has_several_tables = true},
    {"pm_raw", "Nsight Compute: every scalar metric", run_pm_raw, &pm_raw_table, NULL, CHOICE},
    {"pm_stalls", "Nsight Compute: PC samples by stall reason and by instruction", run_pm_stalls,
     pm_stall_tables, NULL, "result=N", .has_several_tables = true},
    {0},
};
