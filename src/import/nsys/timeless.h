/* CUPTI writes 0 where it has no timestamp. This tells such rows from events at time 0. */
#pragma once

#include "import/nsys/importer.h"
#include "import/nsys/zero_starts.h"

/** Whether a row, with the file's own times, is GPU work or a call that lacks one. Any thread. */
bool lacks_time(struct zero_starts *zeros, size_t kind, int64_t start, int64_t end);

/**
 * Call it after each scan. The first time that a start is in doubt, it reads the file to find out
 * when the capture begins. `must_rescan` says that lacks_time() may now answer differently.
 */
bool settle_zero_starts(struct importer *importer, struct zero_starts *zeros, bool *must_rescan,
                        GError **error);
