/* Kernels whose names differ only in their template arguments. */
#pragma once

#include "analysis/changes/contrast.h"

#include <glib.h>

/**
 * From the kernels' names that each side has alone: a table from the old name to the new, which
 * borrows both. A kernel with two equally good partners gets none.
 */
GHashTable *match_renamed(const GPtrArray *const alone[SIDES]);
