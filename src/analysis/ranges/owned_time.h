/* GPU time by the name of the NVTX ranges that own it. */
#pragma once

#include "select/origins.h"

struct owned_time {
    uint32_t title; /* a string; see range_title() */
    int64_t ns;
};

void need_owned_time(struct needs *needs);

/**
 * A struct owned_time, in no order, for each title that owns some of the work that passes
 * SELECT_LENIENT: the sum of its durations in the window. Work counts once for a title, however
 * many ranges of that title own it. The flags choose work, not ranges. Adds to `indirect`.
 */
GArray *owned_time_by_title(struct selection *selection, bool folds_names,
                            struct indirect_time *indirect);
