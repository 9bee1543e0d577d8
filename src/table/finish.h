/* The last step of a table: statistics, shares, order and length. */
#pragma once

#include "table/table.h"

/** What the reader of a finished table must be told. */
struct table_caveats {
    bool has_rounded_median;
    bool has_overflowed;
};

/** Computes, sorts and cuts the rows, and drops the hidden columns. Adds to `caveats`. */
void table_finish(struct table *table, struct table_caveats *caveats);
