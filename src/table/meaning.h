/* What a column's type is called for programs. */
#pragma once

#include "table/table.h"

/** "duration" */
const char *column_type_name(enum column_type type);

/** "ns"; "" if it has none. */
const char *column_unit(enum column_type type);
