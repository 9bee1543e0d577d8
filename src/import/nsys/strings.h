/* The export's table of strings. */
#pragma once

#include "import/nsys/importer.h"

/** Does nothing the second time. */
bool import_strings(struct importer *importer, GError **error);
