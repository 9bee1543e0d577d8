/* What an overview learns once all ranks are merged: who waited, and who is to blame. */
#pragma once

#include "reports/ranks/evidence.h"

/**
 * For a table with a row for each GPU: moves the time that its kernels only waited for other ranks
 * from the column `working` to waiting_ns. That is at most what waiting_ns held, and empty for a
 * GPU that met no other. False if nobody waited. `inquiry` may be NULL.
 */
bool set_waiting_apart(const struct inquiry *inquiry, struct table *table, const char *working);

/** People see the columns of the one list, between spaces, in place of those of the other. */
void swap_columns(struct table *table, const char *shown, const char *hidden);

/** Puts the stragglers at the head of a table of findings. `inquiry` may be NULL. */
void add_straggler_findings(const struct inquiry *inquiry, struct table *findings);
