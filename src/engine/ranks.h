/* Gives each file of a job its rank. align.c gives it its shift. */
#pragma once

#include "engine/job.h"

/** Does nothing the second time. Of `selector` only --fold-names counts, for --align nvtx:NAME. */
bool rank_files(struct job *job, const struct selector *selector, GError **error);
