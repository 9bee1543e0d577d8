#pragma once

#include "source/nsysrep/report.h"

/**
 * Serves scans of event tables in one pass over the frames, on all cores. A frame is a batch.
 * With `take_census` it also looks at the events that no scan wants, so that `report->census` is
 * complete afterwards; a pass that wants both GPU work and calls completes it anyway.
 */
bool events_scan(struct report *report, struct scan *const *scans, size_t count, bool take_census,
                 GError **error);
