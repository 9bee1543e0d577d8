/* Writes part of a capture back out, in the export's schema. */
#pragma once

#include "import/nsys/row_selection.h"
#include "model/trace.h"

#include <sqlite3.h>

/* One thread at a time writes a copy, so SQLite's own locking would only slow it. */
enum { OPEN_FOR_COPY = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX };

/** True if the trace's file is a SQLite database. */
bool trace_is_export(const struct trace *trace);

/** A read-only connection to that database, which the trace must outlive; or NULL. */
sqlite3 *trace_connect(const struct trace *trace, GError **error);

/** True if it is that, or can be written as one. */
bool trace_has_tables(const struct trace *trace);

/** Fills an empty database, without the captured environment. NULL `rows` are everything. */
bool trace_write_tables(struct trace *trace, const struct row_selection *rows, sqlite3 *database,
                        GError **error);

/** The same for a script's use: tables whose names do not occur in it are left empty. */
bool trace_write_named_tables(struct trace *trace, const char *script, sqlite3 *database,
                              GError **error);
