/* Paired kernels, side by side. */
#pragma once

#include "reports/diff/pairs.h"

/** Adds the tables "pairs" and "figures", and a note on the kernels that have no partner. */
void add_pair_tables(struct result *result, const struct kernel_pairs *pairs, bool is_brief);
