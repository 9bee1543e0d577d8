/*
 * Which API call launched which GPU work. They match on (process, correlation id), so both must be
 * loaded with ATTR_CORRELATION.
 */
#pragma once

#include "model/trace.h"

/** For each span of a GPU kind, its row among the API calls or NO_ROW. Kept with the trace. */
const uint32_t *launches_of(struct trace *trace, size_t kind);

/** Kept with the trace. */
const struct call_index *index_calls(struct trace *trace);

/**
 * The call that launches_of() would give for that call's id: itself, or one around it. NO_ROW if it
 * has no id. `*hint` starts as 0, and makes calls in the file's order fast.
 */
uint32_t call_with_id_of(const struct call_index *index, uint32_t call, size_t *hint);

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
