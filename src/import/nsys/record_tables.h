/* Where each set of records is in the export. */
#pragma once

#include "import/nsys/record_reader.h"

extern const struct record_table record_tables[RECORD_SETS];

bool import_records(struct importer *importer, enum record_set set, GError **error);
