#pragma once

#include "server/viewer.h"

/** Loads and indexes every file, and describes the layout. Call viewer_publish() afterwards. */
bool viewer_load(struct viewer *viewer, GError **error);

/** `first` itself for "" or its own alignment, or else one that it owns and may have to load now.
 */
struct viewer *viewer_aligned(struct viewer *first, const char *alignment, GError **error);
