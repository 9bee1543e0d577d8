/* GPU and SoC metrics, from their own tables or, in older exports, from generic events. */
#pragma once

#include "base/intervals.h"
#include "import/nsys/importer.h"

/** Adds the scans that import_counters() would otherwise run in a pass of its own. */
bool plan_counters(struct importer *importer, GPtrArray *scans, GError **error);

/** Leaves samples merged where it can. Does nothing the second time. */
bool import_counters(struct importer *importer, GError **error);

/** After that: reads those that lie in `exact` one by one, unless all have been. */
bool import_exact_samples(struct importer *importer, const struct intervals *exact, GError **error);
bool import_all_samples(struct importer *importer, GError **error);
