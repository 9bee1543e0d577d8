/* What a file holds that nspan cannot read. */
#pragma once

#include "import/nsys/importer.h"

/** Fills RECORDS_UNREAD. */
bool import_unread(struct importer *importer, GError **error);

/** A table with rows that nspan does not know, and that is named like `known`; or NULL. */
const char *unknown_table_like(struct importer *importer, const char *known);
