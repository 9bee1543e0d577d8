#pragma once

#include "base/input.h"
#include "model/trace.h"

/**
 * Opens a capture in any format, told by its first bytes, also inside gzip or zstd. Errors start
 * with the path. `progress` may be NULL.
 */
struct trace *trace_open(const char *path, struct progress *progress, GError **error);
