/* Writes part of a capture back out, in the export's schema. */
#pragma once

#include "model/trace.h"

#include <sqlite3.h>

/* One thread at a time writes a copy, so SQLite's own locking would only slow it. */
enum { OPEN_FOR_COPY = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX };

struct row_selection {
    /** Asked about each span; the kind's ATTR_ROW is loaded. */
    bool (*has_span)(void *context, size_t kind, size_t row);

    /** Asked about other rows that have a time, such as samples. */
    bool (*has_moment)(void *context, int64_t time);
    void *context;
};

/** Fills an empty database, without the captured environment. A NULL `subset` is everything. */
bool trace_write_tables(struct trace *trace, const struct row_selection *rows, sqlite3 *database,
                        GError **error);

/** The same for a script's use: tables whose names do not occur in it are left empty. */
bool trace_write_named_tables(struct trace *trace, const char *script, sqlite3 *database,
                              GError **error);
