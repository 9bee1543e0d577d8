/* What the reports on Nsight Compute's profiled launches have in common. */
#pragma once

#include "reports/report.h"
#include "select/pm_selection.h"

#define PM_ARGUMENTS "result=LIST metric=REGEX"

void declare_pm(struct needs *needs, const struct query *query);

/**
 * Applies the arguments `result`, `metric`, `absolute` and `all-samples`. With `has_kernel_time`,
 * --time counts from each kernel's start. Fails with ERROR_NOT_CAPTURED if no result is chosen.
 */
bool pm_begin(struct run *run, bool has_kernel_time, struct pm_selection *pm, GError **error);

/** The same for reports on a kernel as a whole, which need no samples. */
bool pm_begin_profile(struct run *run, struct pm_selection *pm, GError **error);

#define NO_RULE_RESULTS \
    "the profiler's advice was not captured; its rules run on sections, as with `ncu --set full`"

/** Empty for NULL. */
struct cell scalar_cell(const struct run *run, const struct scalar *scalar);

/** Its name, or else its number. Free it with g_free(). */
char *instance_name(const struct trace *trace, const struct instance *instance);
