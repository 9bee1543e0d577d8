/* Serves a load from one pass over the file. */
#pragma once

#include "import/nsys/importer.h"
#include "model/load.h"

bool import_load(struct importer *importer, const struct load *asked, GError **error);
