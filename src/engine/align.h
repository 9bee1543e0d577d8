#pragma once

#include "engine/job.h"
#include "table/result.h"

/**
 * Sets each file's shift onto the clock of the lowest rank, and notes how far to trust it. `survey`
 * is the "anchors" report, with the files' positions as ranks.
 */
bool align_files(struct job *job, const struct result *survey, GError **error);
