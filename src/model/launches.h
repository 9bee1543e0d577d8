/*
 * Which API call launched which GPU work. They match on (process, correlation id), so both must be
 * loaded with ATTR_CORRELATION.
 */
#pragma once

#include "model/trace.h"

/** For each span of a GPU kind, its row among the API calls or NO_ROW. Kept with the trace. */
const uint32_t *launches_of(struct trace *trace, size_t kind);

/** A span of a GPU kind. */
struct work {
    uint32_t kind, row;
};

/** The work of call `row` is items[first[row]] up to items[first[row + 1]]. */
struct launched_work {
    uint32_t *first;
    struct work *items;
};

/** The reverse of launches_of(), for all GPU kinds. Kept with the trace. */
const struct launched_work *launched_work(struct trace *trace);
