#pragma once

#include "table/result.h"

/** Adds a table from CSV with a header line, as RFC 4180 has it. Plain numbers become numbers. */
bool add_csv_table(struct result *result, const char *name, const char *text, GError **error);
