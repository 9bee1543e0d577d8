#pragma once

#include "record/outcome.h"
#include "record/spool_folder.h"

/**
 * Writes the recording into the empty file `path`, which errors call `name`, and adds to the
 * outcome's remarks. Fails if the recording never started.
 */
bool convert_spool(const struct spool *spool, struct outcome *outcome, const char *path,
                   const char *name, GError **error);
