/* Sampled metrics: their statistics, and the samples themselves. */
#pragma once

#include "reports/pm/common.h"

extern const struct table_spec pm_stats_table;

/** Adds a row of pm_stats_table for each chosen metric. Returns how many samples counted. */
int64_t pm_add_statistics(struct run *run, const struct pm_selection *pm, struct table *table);
