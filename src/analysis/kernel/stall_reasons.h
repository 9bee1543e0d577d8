/* Why a launch's warps could not issue. */
#pragma once

#include "model/trace.h"

struct stall_share {
    char reason[32]; /* "long_scoreboard" */
    double percent;  /* of the cycles of all active warps, those in which they issue included */
};

/** Of struct stall_share, the largest first. From the counters, or else from the PC samples. */
GArray *stall_shares(const struct trace *trace, const struct profiled_launch *launch);

/** What warps in that state wait for; or NULL. */
const char *stall_meaning(const char *reason);
