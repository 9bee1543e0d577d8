/* Warns where the times of several files are shown together, though each has its own clock. */
#pragma once

#include "engine/job.h"
#include "table/result.h"

/** The warning; NULL if the job has one file or was aligned. */
const char *unaligned_warning(const struct job *job);

/** Adds it if a finished result holds moments in time. */
void note_unaligned(const struct job *job, struct result *result);
