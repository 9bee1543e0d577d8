/* What the file says about itself and about the machine that it was captured on. */
#pragma once

#include "import/nsys/importer.h"

/** `part` is PART_FILE or PART_INVENTORY. */
bool import_facts(struct importer *importer, enum trace_part part, GError **error);
bool import_session(struct importer *importer, GError **error);
bool import_environment(struct importer *importer, GError **error);
