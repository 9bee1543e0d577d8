/* libsqlite3: safe connections, and the reference reader. */
#pragma once

#include "source/source.h"

#include <sqlite3.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(sqlite3, sqlite3_close_v2)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(sqlite3_stmt, sqlite3_finalize)

/** True if a write-ahead log or a journal beside the file holds part of its state. */
bool connection_has_side_file(const struct input *input);

/** Read-only and defensive. Takes no locks and creates no file beside `path`. */
sqlite3 *connection_open(const char *path, GError **error);

/** The same for a file that is open, and must outlive the connection. */
sqlite3 *connection_open_input(const struct input *input, GError **error);

/** Turns on SQLite's settings for databases that cannot be trusted. */
void connection_defend(sqlite3 *database);

/** Sets `error` from the connection's last failure to read, and returns false. */
bool connection_fail(sqlite3 *database, GError **error);

bool connection_scan(sqlite3 *database, struct scan *scan, GError **error);
