/* The figures of one side's profiled kernels, as a table that can cross files and processes. */
#pragma once

#include "reports/report.h"

#define STALL_KEY "stall_" /* starts the key of a stall reason's share */

/**
 * Adds the table "profiled": a row for each figure of each kernel, of which the first is its
 * duration. The argument `metric` adds metrics by their names, one on each line.
 */
void add_profiled(struct run *run);
