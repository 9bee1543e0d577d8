/* A window cut into equal steps of time. */
#pragma once

#include "base/intervals.h"

enum { MAX_BUCKETS = 1000000 };

struct buckets {
    struct interval extent;
    int64_t step;
    size_t count;
};

/** They start at the window's start; the last may be shorter. */
bool buckets_init(struct buckets *buckets, const struct intervals *window, int64_t step,
                  GError **error);

static inline struct interval bucket_at(const struct buckets *buckets, size_t index)
{
    int64_t start = buckets->extent.start + (int64_t)index * buckets->step;
    return (struct interval){start, start + MIN(buckets->step, buckets->extent.end - start)};
}

/** Times beyond either end belong to the bucket at that end. There must be one. */
static inline size_t bucket_of_time(const struct buckets *buckets, int64_t time)
{
    return (CLAMP(time, buckets->extent.start, buckets->extent.end - 1) - buckets->extent.start) /
           buckets->step;
}
