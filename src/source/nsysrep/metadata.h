#pragma once

#include "source/nsysrep/report.h"

/** Serves a scan of a table that is not made of events, on the calling thread. */
bool metadata_scan(const struct report *report, struct scan *scan, GError **error);
