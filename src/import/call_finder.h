/* CUPTI does most of its work within a call, but some formats do not say on which thread. */
#pragma once

#include "model/trace.h"

/** Set `trace`, which must have all its calls, and leave the rest zero. */
struct call_finder {
    const struct trace *trace;
    uint32_t *by_start; /* the calls' rows */
};

void call_finder_deinit(struct call_finder *finder);

/** The only thread that is in a call throughout that overhead; else `otherwise`. */
struct track thread_of_overhead(struct call_finder *finder, const char *name, struct interval time,
                                struct track otherwise);
