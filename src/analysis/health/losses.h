/* Launches whose GPU work is not in the capture. */
#pragma once

#include "analysis/health/checks.h"

/** The rows of such calls, by start. Calls that never queue work are left out. */
GArray *find_lost_launches(struct checkup *checkup, const bool *has_work);

/**
 * Adds to `health->unknown` when their work may have run. Drops from `lost` those that cannot
 * matter to the window.
 */
void bound_lost_work(struct checkup *checkup, GArray *lost);
