/* The rows of `active` from the viewer's index. */
#pragma once

#include "reports/report.h"
#include "timeline/timeline.h"

/**
 * The struct lod_sums of the groups, less most of those that would come after the query's limit,
 * which `table` counts: a row for each name would take longer than the sums.
 */
GArray *leading_sums(struct run *run, const struct lod_names *names, bool by_kind, bool by_name,
                     struct table *table);
