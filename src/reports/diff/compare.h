/* Compares two runs. */
#pragma once

#include "table/result.h"

/** The measures of the "totals" table, for --gate-on; ends with NULL. */
extern const char *const diff_measures[];

/**
 * The finished comparison of two finished results of the "totals" report. Fails if the runs have
 * nothing in common to compare.
 */
struct result *diff_results(const struct result *before, const struct result *after,
                            GError **error);

/** By how many percent the measure grew; infinite if it grew from 0. Fails if a side lacks it. */
bool diff_growth(const struct result *comparison, const char *measure, double *percent,
                 GError **error);
