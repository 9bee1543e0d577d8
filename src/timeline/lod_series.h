/* The timeline's graphs: metrics, memory, and how busy GPUs and cores were. Immutable, like the
 * index. */
#pragma once

#include "analysis/gpu/memory_use.h"
#include "timeline/lod.h"

enum series_role {
    SERIES_GPU_BUSY, /* 100 while the GPU has any work, else 0 */
    SERIES_CORES,    /* the threads that are on a core, of one process or of all */
    SERIES_METRIC,
    SERIES_MEMORY,          /* bytes in use */
    SERIES_RESERVED_MEMORY, /* the same with pools counted whole */
};

/** A step function: value[i] holds from time[i] to time[i + 1]. NaN is a hole. */
struct lod_series {
    enum series_role role;
    int64_t gpu, pid;                     /* or NO_VALUE */
    const struct counter *counter;        /* of a metric: the first of those that it joins */
    const struct memory_account *account; /* of memory */
    double least, most;
    size_t count, capacity;
    int64_t *time; /* count + 1, ascending */
    double *value;
    struct series_block *blocks;
};

/** All the struct lod_series of a trace. Counters with the same GPU and name become one. Those of
 * memory come last. */
GPtrArray *lod_series_create_all(struct trace *trace, const struct lod *lod);

/** The mean is by time. All are NaN where the series has no value. */
struct lod_level {
    float least, most, mean;
};

/** Fills one level for each bucket. */
void lod_series_levels(const struct lod_series *series, struct lod_grid grid,
                       struct lod_level *levels);
