/* A capture as a SQLite database in the export's schema. */
#pragma once

#include "import/nsys/global_id.h"
#include "select/selection.h"
#include "source/sqlite/connection.h"

/**
 * The capture's tables for a script, or NULL: an export itself, read-only, or else a temporary
 * copy, in which only the tables that the script names need have rows.
 */
sqlite3 *database_open(struct trace *trace, const char *script, bool must_be_copy, GError **error);

/** Writes the selected rows into the empty file at `path`. Messages call it `name`. */
bool database_write(struct selection *selection, const char *path, const char *name,
                    GError **error);
void need_database(struct needs *needs);
