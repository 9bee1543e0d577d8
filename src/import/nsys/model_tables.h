/* The export's tables for a capture that has none: a PyTorch trace, or an nvprof database. */
#pragma once

#include "import/nsys/row_selection.h"
#include "model/trace.h"

#include <sqlite3.h>

/**
 * The trace must have been built whole. NULL `rows` are everything. Unless `script` is NULL, the
 * tables whose names it lacks, in capitals, are left empty.
 */
bool write_model_tables(struct trace *trace, const struct row_selection *rows, const char *script,
                        sqlite3 *database, GError **error);
