#pragma once

#include "server/viewer.h"

/** Loads and indexes every file, and describes the layout. Call viewer_publish() afterwards. */
bool viewer_load(struct viewer *viewer, GError **error);
