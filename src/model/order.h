#pragma once

#include "model/trace.h"

/**
 * A kind's rows by start, the longer first among equals; NULL if the file has them so already.
 * Kept with the trace. Read it with row_at().
 */
const uint32_t *order_by_start(struct trace *trace, size_t kind);

static inline uint32_t row_at(const uint32_t *order, size_t position)
{
    return order ? order[position] : (uint32_t)position;
}

/** How many of the first `count` rows of `order`, which goes by start, begin before `time`. */
size_t count_started_before(const struct spans *spans, const uint32_t *order, size_t count,
                            int64_t time);

/** Walks several kinds at once, by start. */
struct merged_walk {
    size_t count;
    struct {
        const struct spans *spans;
        const uint32_t *order;
        size_t position;
    } lanes[GPU_KINDS];
};

/** Walks the loaded ones of a set of at most GPU_KINDS built-in kinds. */
void merged_walk_init(struct merged_walk *walk, struct trace *trace, uint64_t kinds);

/** The kind of the next span, with its row; NULL at the end. */
static inline const struct spans *merged_walk_next(struct merged_walk *walk, uint32_t *row)
{
    size_t best = walk->count;
    int64_t earliest = INT64_MAX;
    for (size_t i = 0; i < walk->count; i++) {
        if (walk->lanes[i].position == walk->lanes[i].spans->count)
            continue;
        uint32_t next = row_at(walk->lanes[i].order, walk->lanes[i].position);
        if (walk->lanes[i].spans->start[next] < earliest) {
            earliest = walk->lanes[i].spans->start[next];
            *row = next;
            best = i;
        }
    }
    if (best == walk->count)
        return NULL;
    walk->lanes[best].position++;
    return walk->lanes[best].spans;
}
