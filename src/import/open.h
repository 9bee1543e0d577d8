#pragma once

#include "base/input.h"
#include "model/trace.h"

/**
 * Opens a capture in any format, told by its first bytes. Errors start with the path. `progress`
 * may be NULL.
 */
struct trace *trace_open(const char *path, struct progress *progress, GError **error);

/** Whether a folder's entry is meant as a capture, going by its extension. */
bool has_capture_extension(const char *name);
