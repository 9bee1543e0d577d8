/*
 * Kernels that were profiled one by one, as Nsight Compute does: what they have beyond spans and
 * counters.
 *
 * Launch N is row N of the kernel spans. Each was profiled on its own, so the trace's axis is made
 * up: the launches lie end to end, each with room for the samples around it. The trace's extent is
 * that whole axis.
 */
#pragma once

#include "model/code.h"
#include "model/counters.h"
#include "model/roofline.h"
#include "model/spans.h"

/** What tells where a pass group's kernel started, from the best to the worst. */
enum alignment { ALIGNED_BY_WORKLOAD, ALIGNED_BY_CONTEXT, ALIGNED_BY_ACTIVITY, NOT_ALIGNED };

/** The metrics that were sampled in one replay of the kernel. A number may be NO_VALUE. */
struct pass_group {
    int64_t number;
    enum alignment alignment;
    struct interval run; /* of the kernel in this replay, on the axis */
    GArray *own_time;    /* struct intervals in which its context ran; NULL if that is unknown */
    int64_t interval_ns; /* as stated, or else the samples' median length */
    int64_t interval_cycles;
    int64_t dropped, merged; /* samples, by the profiler */
};

struct sampled_metric {
    struct counter *counter; /* the trace owns it */
    size_t pass;             /* an index into the launch's `passes` */
};

struct scalar {
    uint32_t name, label, section; /* strings; the last two may be 0 */
    enum { SCALAR_TEXT, SCALAR_INTEGER, SCALAR_REAL } type;
    union {
        uint32_t text;
        int64_t integer;
        double real;
    };
};

/** One of several values of a metric: for an opcode, an instruction's address, a block size, ... */
struct instance {
    uint32_t metric; /* a string */
    uint32_t name;   /* a string; 0 if it has only a number */
    int64_t number;
    double value;
};

/** A row of a section's table. The texts are strings. */
struct section_row {
    uint32_t section, table; /* `table` is 0 for the section's first */
    uint32_t label, metric;
    bool shows_instances;
};

enum advice_sort { ADVICE_INFORMATION, ADVICE_WARNING, ADVICE_ERROR, ADVICE_OPTIMISATION };

/** What one of the profiler's rules said. The texts are strings. */
struct advice {
    uint32_t section, rule, title, text;
    enum advice_sort sort;
    double speedup_pct; /* its estimate of the time saved; or NaN */
    bool is_local;      /* that is of one part of the hardware, and may not shorten the kernel */
};

/** The PC samples of one instruction in one state. */
struct stall {
    int64_t address;
    uint32_t reason; /* a string; 0 for all of the instruction's samples */
    int64_t samples;
    int64_t not_issued; /* of those, taken while the scheduler issued nothing; or NO_VALUE */
    int64_t executions; /* of the instruction by warps, where `reason` is 0; or NO_VALUE */
};

/** One profiled launch. A number may be NO_VALUE. */
struct profiled_launch {
    uint32_t name, short_name, mangled_name, device; /* strings */
    struct track track;
    int64_t capability; /* 10 * major + minor */
    int64_t chip_id;
    int64_t grid[3], block[3];
    int64_t start, duration; /* the start is on the axis, and never NO_VALUE */
    struct interval slot;    /* the kernel and all its samples */

    bool has_sampling_section;
    GArray *passes;                    /* of struct pass_group */
    GArray *sampled;                   /* of struct sampled_metric, in the timeline's order */
    int64_t repaired_count, bad_count; /* samples that got a timestamp; that were left out */

    struct roofline roofline;

    GArray *scalars;   /* of struct scalar */
    GArray *instances; /* of struct instance; those of one metric follow each other */
    GArray *details;   /* of struct section_row, as the sections order them */
    GArray *advice;    /* of struct advice, likewise */
    GArray *stalls;    /* of struct stall: by address, then `reason` 0, then the most samples */

    int64_t stall_interval_cycles, stall_dropped_bytes;
};

struct profile {
    GArray *launches; /* of struct profiled_launch */
    uint32_t release; /* a string: "2024.1.1.0 (build ...)" */
    struct code *code;
};

struct profile *profile_create(void);
void profile_destroy(struct profile *profile);

/** The pointer lasts until the next launch is added. */
struct profiled_launch *profile_add_launch(struct profile *profile);

static inline const struct profiled_launch *profiled_launch(const struct profile *profile,
                                                            size_t number)
{
    return &g_array_index(profile->launches, struct profiled_launch, number);
}

static inline struct sampled_metric *launch_metric(const struct profiled_launch *launch,
                                                   size_t index)
{
    return &g_array_index(launch->sampled, struct sampled_metric, index);
}

static inline struct pass_group *launch_pass(const struct profiled_launch *launch, size_t index)
{
    return &g_array_index(launch->passes, struct pass_group, index);
}

/** `name` is a string. NULL if the launch lacks it. */
const struct scalar *launch_scalar(const struct profiled_launch *launch, uint32_t name);

/** NaN for NULL or a text. */
double scalar_number(const struct scalar *scalar);

/** A metric's name from its hardware unit on: without "pmsampling:" or "TPC.TriageA.". */
const char *metric_bare_name(const char *name);

/** Captures store no units, so this goes by the name: "%", "byte/s", or "" if it does not tell. */
char *metric_unit(const char *name);

/** The launch's kernel span. Without a measured duration, it is the first replay's run. */
struct interval launch_span(const struct profiled_launch *launch);
