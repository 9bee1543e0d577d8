/* Hands what the readers of event tables have gathered to the trace. */
#pragma once

#include "import/nsys/span_reader.h"

/** `readers` (struct span_reader) have finished their scans. Takes those of that kind. */
bool import_kind(struct importer *importer, size_t kind, const GPtrArray *readers, GError **error);
