#pragma once

#include <sqlite3.h>

/** Adds median(x) and percentile(x, p), as aggregates and as window functions. */
void sql_add_percentiles(sqlite3 *database);
