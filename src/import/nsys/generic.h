/* Generic events, in the style with JSON in `data` and in the style with a row per value. */
#pragma once

#include "import/nsys/importer.h"

/* Each does nothing the second time. */
bool import_generic_classes(struct importer *importer, GError **error);
bool import_generic_events(struct importer *importer, GError **error);
