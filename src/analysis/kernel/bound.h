/* What bounds a profiled launch. docs/kernel.md gives the rules. */
#pragma once

#include "analysis/kernel/figures.h"

enum bound {
    BOUND_UNKNOWN,
    BOUND_COMPUTE,
    BOUND_DRAM,
    BOUND_L2,
    BOUND_L1,
    BOUND_MEMORY,
    BOUND_LATENCY,
    BOUND_GRID,
    BOUNDS
};

/** NULL for BOUND_UNKNOWN. */
extern const char *const bound_names[BOUNDS];

/** A share of the peak from which a unit is taken to set the pace. */
enum { BUSY_UNIT_PCT = 60 };

struct kernel_verdict {
    enum bound bound;
    enum bound memory_level;        /* the busiest; BOUND_MEMORY if that is not known */
    const char *compute_part;       /* the metric that sets the compute throughput; or NULL */
    double blocks, multiprocessors; /* NaN if unknown */
    bool may_hide_tensor_peak;      /* tensor work could be near a peak that was not collected */
    double
        compute_pct; /* the speed of light's, or the roofline's for tensor work if that is more */
};

struct kernel_verdict judge_kernel(struct trace *trace, const struct profiled_launch *launch);

enum limiter {
    LIMIT_REGISTERS,
    LIMIT_SHARED_MEMORY,
    LIMIT_WARPS,
    LIMIT_BLOCKS,
    LIMIT_BARRIERS,
    LIMITERS
};

extern const char *const limiter_names[LIMITERS];

/** A bit for each limiter that keeps the theoretical occupancy under 100%. */
unsigned occupancy_limiters(struct trace *trace, const struct profiled_launch *launch);
