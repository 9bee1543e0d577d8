/* How much memory each process held over time, from its allocations and frees. */
#pragma once

#include "base/intervals.h"
#include "model/memory_events.h"
#include "model/trace.h"

#define NEVER_FREED UINT32_MAX

/** The totals from `time` until the next level. Several levels can have the same time. */
struct use_level {
    int64_t time;
    int64_t used;
    int64_t reserved; /* the same, but with each pool whole in place of its allocations */
};

/** It counts in the levels from `first` up to `end`. */
struct allocation {
    int64_t bytes, address;
    uint32_t event; /* its row of RECORDS_GPU_MEMORY; NO_ROW if only its free was recorded */
    uint32_t first, end;
    bool is_free_lost; /* it ends where its address was allocated again */
};

/** One kind of memory of one process on one GPU. */
struct memory_account {
    int64_t pid, gpu, kind;
    GArray *levels;      /* the first, from INT64_MIN, is what is known to precede the capture */
    GArray *allocations; /* of struct allocation */
    bool has_pools, has_framework_pool;
    bool has_early_frees; /* so more may precede the capture; not set in a pool that has totals */
    size_t lost_events;   /* an address was allocated twice in a row, or freed twice */
};

/** All struct memory_account, by pid, GPU and kind. Needs RECORDS_GPU_MEMORY; kept with the trace.
 */
const GArray *memory_accounts(struct trace *trace);

static inline const struct use_level *level_at(const struct memory_account *account, size_t level)
{
    return &g_array_index(account->levels, struct use_level, level);
}

struct memory_peak {
    uint32_t level; /* the first that is as high as any in the window */
    int64_t time;   /* when that level begins, or else where it enters the window */
    int64_t most_reserved;
    uint32_t last_level; /* in the window */
};

/** `window` is NULL for all time, and otherwise not empty. */
struct memory_peak memory_peak_in(const struct memory_account *account,
                                  const struct intervals *window);
