#pragma once

#include "source/nsysrep/file.h"

/**
 * Serves scans of event tables in one pass over the frames, on all cores. A frame is a batch.
 * The first pass, even one that serves no scan, takes the file's census. Later ones skip the
 * frames that no scan needs.
 */
bool events_scan(struct nsysrep *file, struct scan *const *scans, size_t count, GError **error);
