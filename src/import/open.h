#pragma once

#include "base/input.h"
#include "model/trace.h"

/**
 * Opens a capture in any format, told by its first bytes. Errors start with the path. `progress`
 * may be NULL. With NSPAN_READER=libsqlite3, exports are read without the page scanner.
 */
struct trace *trace_open(const char *path, struct progress *progress, GError **error);

/** True if the trace's file is a SQLite database. */
bool trace_is_export(const struct trace *trace);

/** Whether a folder's entry is meant as a capture, going by its extension. */
bool has_capture_extension(const char *name);
