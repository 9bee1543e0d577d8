#pragma once

#include "source/nsysrep/file.h"

/** Serves a scan of a table that is not made of events, on the calling thread. */
bool metadata_scan(const struct nsysrep *file, struct scan *scan, GError **error);
