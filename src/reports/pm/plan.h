/* Planning a capture. These answers come from CUPTI's catalogue and not from a trace. */
#pragma once

#include "base/input.h"
#include "cupti/catalogue.h"
#include "table/result.h"

/** Adds one table: the metrics that `pattern` matches, or all if it is NULL. */
void list_pm_metrics(const struct metric_catalogue *catalogue, const GRegex *pattern,
                     struct progress *progress, struct result *result);

/** Adds the tables "metrics", "alternatives" and "command" for those names (valid UTF-8). */
void plan_pm_capture(const struct metric_catalogue *catalogue, const GPtrArray *names,
                     struct result *result);
