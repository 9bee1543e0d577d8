/* The allocations, frees and pools that --cuda-memory-usage records. */
#pragma once

#include "import/nsys/record_reader.h"

extern const struct record_table memory_usage_table, memory_pool_table;

bool import_memory_events(struct importer *importer, GError **error);
