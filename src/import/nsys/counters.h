/* GPU and SoC metrics, from their own tables or, in older exports, from generic events. */
#pragma once

#include "import/nsys/record_reader.h"

extern const struct record_table gpu_metric_table;

/** Does nothing the second time. */
bool import_counters(struct importer *importer, GError **error);
