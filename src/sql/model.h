/* The model as virtual tables, with names resolved and the selection applied. */
#pragma once

#include "reports/report.h"

#include <sqlite3.h>

/** Adds the virtual tables spans, launches, counters, samples and frames. */
void sql_add_model(sqlite3 *database, struct run *run);
