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
