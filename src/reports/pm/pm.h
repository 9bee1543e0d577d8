/* The reports on Nsight Compute's results. pm.c lists them. */
#pragma once

#include "reports/report.h"
#include "select/pm_selection.h"

/** What `summary` shows for a Nsight Compute report. */
bool summarise_profile(struct run *run, GError **error);

/* For the pm*.c files of this folder. */

/**
 * Applies the arguments `result`, `metric`, `absolute` and `all-samples`. With `has_kernel_time`,
 * --time counts from each kernel's start. Fails with ERROR_NOT_CAPTURED if no result is chosen.
 */
bool pm_begin(struct run *run, bool has_kernel_time, struct pm_selection *pm, GError **error);

/** Fails with ERROR_NOT_CAPTURED, saying why, unless a chosen result has a chosen sampled metric.
 */
bool pm_require_samples(struct run *run, const struct pm_selection *pm, GError **error);

/** Notes what limits the trust in the chosen samples. */
void pm_note_caveats(struct run *run, const struct pm_selection *pm);

/** Adds a row of pm_stats_table for each chosen metric. Returns how many samples counted. */
int64_t pm_add_statistics(struct run *run, const struct pm_selection *pm, struct table *table);

extern const struct table_spec pm_list_tables[], pm_raw_table, pm_stats_table, pm_timeline_table,
    pm_chart_tables[], pm_stall_tables[];

bool run_pm_list(struct run *run, GError **error);
bool run_pm_raw(struct run *run, GError **error);
bool run_pm_stats(struct run *run, GError **error);
bool run_pm_timeline(struct run *run, GError **error);
bool run_pm_chart(struct run *run, GError **error);
bool run_pm_stalls(struct run *run, GError **error);
