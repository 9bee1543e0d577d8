/* What the files that import one profiled launch share. */
#pragma once

#include "model/builder.h"
#include "source/ncurep/result.h"

/** Nothing of a launch lies further than this (a day) from its kernel's start. */
#define MAX_RESULT_TIME (INT64_C(86400) * 1000000000)

struct launch_import {
    struct trace *trace;
    const struct ncu_result *stored;
    struct profiled_launch *launch;
    int64_t number;
    struct keys places; /* a metric's name to its struct place */
};

/** Where the launch's sections show a metric. */
struct place {
    uint32_t label, group; /* strings */
    size_t order;
    bool is_timeline_row, fits_gpu;
};

static inline const struct ncu_metric *stored_metric(const struct launch_import *import,
                                                     const char *name)
{
    return ncu_find(import->stored, import->trace->strings, name);
}

/** NO_VALUE unless it is a number from 0 to INT64_MAX. */
static inline int64_t stored_integer(struct ncu_value value)
{
    return ncu_is_number(value) && value.real >= 0 && value.real < 0x1p63 ? (int64_t)value.integer
                                                                          : NO_VALUE;
}

static inline int64_t stored_scalar(const struct launch_import *import, const char *name)
{
    const struct ncu_metric *metric = stored_metric(import, name);
    return metric ? stored_integer(metric->value) : NO_VALUE;
}

/** Adds the pass groups and the counters. Their times are still those of the file; ncu_samples.c.
 */
bool import_samples(struct launch_import *import, GError **error);

/** Makes those times count from the kernel's start; ncu_align.c. */
bool align_samples(struct launch_import *import, GError **error);

/** Adds `shift` to every time of a pass group and its counters; ncu_align.c. */
void shift_pass(const struct profiled_launch *launch, size_t index, int64_t shift);

/** ncu_stalls.c. */
void import_stalls(struct launch_import *import);
