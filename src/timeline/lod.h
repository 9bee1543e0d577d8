/*
 * The timeline's level-of-detail index. Spans are dealt into lanes, within which none overlap, and
 * each lane is summed up in blocks, so that a picture reads single spans only at its pixels' edges.
 *
 * It points into the trace's columns, which never move, and is not changed once it is built. So any
 * number of threads may read it while one other works with the trace.
 */
#pragma once

#include "base/intervals.h"
#include "model/order.h"
#include "select/selection.h"

enum { LOD_BLOCK = 32, LOD_REACH_BLOCK = 256, LOD_MAX_LANES = 128 };

/** The names of spans, as the pool has them now. */
struct lod_names {
    uint32_t count;
    const char **text;      /* by string */
    const uint32_t *ranges; /* the name column of the NVTX spans */
};

/** With `folded`, as --fold-names has them. Uses the trace. */
struct lod_names *lod_names_create(struct trace *trace, bool folded);
void lod_names_destroy(struct lod_names *names);

/** Remembers which strings a pattern matches. For one thread at a time. */
struct lod_matcher {
    const struct lod_names *names;
    GRegex *pattern; /* NULL matches all */
    uint8_t *verdicts;
};

struct lod_matcher lod_matcher_init(const struct lod_names *names, GRegex *pattern);
void lod_matcher_deinit(struct lod_matcher *matcher);

static inline bool lod_matches(struct lod_matcher *matcher, uint32_t name)
{
    enum { UNTESTED, REFUSED, MATCHED };
    if (!matcher->pattern)
        return true;
    if (matcher->verdicts[name] == UNTESTED)
        matcher->verdicts[name] =
            g_regex_match(matcher->pattern, matcher->names->text[name], 0, NULL) ? MATCHED
                                                                                 : REFUSED;
    return matcher->verdicts[name] == MATCHED;
}

/** LOD_BLOCK consecutive spans of a lane. */
struct lod_block {
    int64_t first_start, last_start, total, longest_ns;
    uint32_t longest; /* a row; the first among equals */
};

struct lod_lane {
    size_t count, capacity;
    uint32_t *rows; /* by start */
    struct lod_block *blocks;
};

struct lod_kind {
    struct spans spans; /* shares the trace's columns, and has no attributes */
    uint32_t *order;    /* the rows by start, the longer first */
    int64_t *reach;     /* the latest end among each LOD_REACH_BLOCK positions of `order` */
    uint32_t *track_of; /* by the trace's track: a position in `lod->tracks`, or NO_KEY */
};

/** The spans of one kind in one place. The cores that a thread ran on are not told apart. */
struct lod_track {
    const struct lod_kind *kind;
    struct track place;
    size_t count;
    size_t undrawn; /* spans that found no room in LOD_MAX_LANES lanes */
    size_t lane_count;
    struct lod_lane *lanes; /* a span is in the first that was free, so nested ones go downwards */
};

struct lod {
    const struct trace *trace;
    struct interval capture;
    struct lod_names *names;
    size_t kind_count;      /* the trace's */
    struct lod_kind *kinds; /* by kind, and then these two */
    struct lod_kind *frames, *projections;
    uint32_t *projected_ranges; /* the NVTX row of each projection; see lod_projection.h */
    size_t track_count;
    struct lod_track *tracks;
    size_t place_count;
    struct track *places; /* a copy of the trace's tracks */
};

/** Of a selection without flags, with every span loaded. Its trace must outlive the index. */
struct lod *lod_create(struct selection *everything);
void lod_destroy(struct lod *lod);
DEFINE_GUARD(lod, lod_destroy)

/** `count` buckets of 2^`shift` ns. The start is within MAX_TIME, and the end fits an int64_t. */
struct lod_grid {
    int64_t start;
    unsigned shift;
    size_t count;
};

static inline int64_t lod_grid_edge(struct lod_grid grid, size_t bucket)
{
    return grid.start + (int64_t)(bucket << grid.shift);
}

/** The spans of a lane that start in one bucket. */
struct lod_bucket {
    uint32_t longest, count; /* a row, the first among equals; and how many there are */
    int64_t total;
};

/**
 * Fills `buckets`, which has room for grid.count + 1, with those that are not empty, and returns
 * their number. A span that reaches in from before the grid comes first, in a bucket of its own.
 */
size_t lod_lane_buckets(const struct lod_track *track, size_t lane, struct lod_grid grid,
                        struct lod_bucket *buckets);

/** The same for only the spans whose names match, and without one that reaches in. */
size_t lod_lane_matches(const struct lod_track *track, size_t lane, struct lod_grid grid,
                        struct lod_matcher *matcher, struct lod_bucket *buckets);

/** The row of the lane's last span that contains all of `time`, or NO_ROW. */
uint32_t lod_lane_around(const struct lod_track *track, size_t lane, struct interval time);

/** The lane of one of the track's rows, or LOD_MAX_LANES if it is not drawn. */
size_t lod_lane_of(const struct lod_track *track, uint32_t row);
