/* What a Nsight Compute report holds beyond spans and counters. */
#pragma once

#include "model/trace.h"

struct profile;

/** NULL unless the trace is a Nsight Compute report. */
static inline const struct profile *trace_profile(struct trace *trace)
{
    return trace_derived(trace, "profile");
}
