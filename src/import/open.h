#pragma once

#include "base/input.h"
#include "model/trace.h"

/**
 * Opens a capture in any format, told by its first bytes, also inside gzip or zstd. Errors start
 * with the path. `progress` may be NULL.
 */
struct trace *trace_open(const char *path, struct progress *progress, GError **error);

enum standing { STANDING_NONE, STANDING_RANGES, STANDING_PROFILE };

/** What a file seems to hold, from its start, if its extension is one that other programs use too.
 */
enum standing capture_standing(const char *path);
