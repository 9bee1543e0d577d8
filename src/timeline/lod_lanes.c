/*
 * Reads lanes. The slow twin of lod_lane_buckets() puts each span into the bucket of its start;
 * here a block whose spans all start in one bucket goes there at once.
 */
#include "timeline/lod.h"

struct filling {
    struct lod_grid grid;
    struct lod_bucket *buckets;
    size_t count;
    int64_t bucket_end, longest_ns; /* of the last bucket */
};

/** Opens the bucket of `time`, unless that is the last one. */
static inline void move_to(struct filling *filling, int64_t time)
{
    if (time < filling->bucket_end)
        return;
    struct lod_grid grid = filling->grid;
    filling->bucket_end = lod_grid_edge(grid, ((time - grid.start) >> grid.shift) + 1);
    filling->longest_ns = -1;
    filling->buckets[filling->count++] = (struct lod_bucket){0};
}

static inline void add(struct filling *filling, struct lod_bucket part, int64_t longest_ns)
{
    struct lod_bucket *bucket = &filling->buckets[filling->count - 1];
    bucket->count += part.count;
    bucket->total += part.total;
    if (longest_ns > filling->longest_ns) {
        filling->longest_ns = longest_ns;
        bucket->longest = part.longest;
    }
}

size_t lod_lane_buckets(const struct lod_track *track, size_t number, struct lod_grid grid,
                        struct lod_bucket *buckets)
{
    const struct spans *spans = &track->kind->spans;
    const struct lod_lane *lane = &track->lanes[number];
    size_t position = count_started_before(spans, lane->rows, lane->count, grid.start),
           end = count_started_before(spans, lane->rows, lane->count,
                                      lod_grid_edge(grid, grid.count));
    struct filling filling = {grid, buckets, .bucket_end = INT64_MIN};
    if (position && spans->end[lane->rows[position - 1]] > grid.start) {
        uint32_t row = lane->rows[position - 1];
        buckets[filling.count++] = (struct lod_bucket){row, 1, spans->end[row] - spans->start[row]};
    }
    while (position < end) {
        const struct lod_block *block = &lane->blocks[position / LOD_BLOCK];
        size_t stop = MIN(end, (position / LOD_BLOCK + 1) * LOD_BLOCK);
        if (stop - position == LOD_BLOCK) {
            move_to(&filling, block->first_start);
            if (block->last_start < filling.bucket_end) {
                add(&filling, (struct lod_bucket){block->longest, LOD_BLOCK, block->total},
                    block->longest_ns);
                position = stop;
            }
        }
        /* A lane's rows lie apart in the columns, so the misses are started together. */
        for (size_t ahead = position; ahead < stop; ahead++) {
            __builtin_prefetch(&spans->start[lane->rows[ahead]]);
            __builtin_prefetch(&spans->end[lane->rows[ahead]]);
        }
        for (; position < stop; position++) {
            uint32_t row = lane->rows[position];
            int64_t duration = spans->end[row] - spans->start[row];
            move_to(&filling, spans->start[row]);
            add(&filling, (struct lod_bucket){row, 1, duration}, duration);
        }
    }
    return filling.count;
}

size_t lod_lane_matches(const struct lod_track *track, size_t number, struct lod_grid grid,
                        struct lod_matcher *matcher, struct lod_bucket *buckets)
{
    const struct spans *spans = &track->kind->spans;
    const struct lod_lane *lane = &track->lanes[number];
    size_t end =
        count_started_before(spans, lane->rows, lane->count, lod_grid_edge(grid, grid.count));
    struct filling filling = {grid, buckets, .bucket_end = INT64_MIN};
    for (size_t i = count_started_before(spans, lane->rows, lane->count, grid.start); i < end;
         i++) {
        uint32_t row = lane->rows[i];
        if (!lod_matches(matcher, spans->name[row]))
            continue;
        int64_t duration = spans->end[row] - spans->start[row];
        move_to(&filling, spans->start[row]);
        add(&filling, (struct lod_bucket){row, 1, duration}, duration);
    }
    return filling.count;
}

uint32_t lod_lane_around(const struct lod_track *track, size_t number, struct interval time)
{
    const struct spans *spans = &track->kind->spans;
    const struct lod_lane *lane = &track->lanes[number];
    size_t begun = count_started_before(spans, lane->rows, lane->count, time.start + 1);
    return begun && spans->end[lane->rows[begun - 1]] >= time.end ? lane->rows[begun - 1] : NO_ROW;
}

size_t lod_lane_of(const struct lod_track *track, uint32_t row)
{
    const struct spans *spans = &track->kind->spans;
    for (size_t number = 0; number < track->lane_count; number++) {
        const struct lod_lane *lane = &track->lanes[number];
        for (size_t i = count_started_before(spans, lane->rows, lane->count, spans->start[row]);
             i < lane->count && spans->start[lane->rows[i]] == spans->start[row]; i++)
            if (lane->rows[i] == row)
                return number;
    }
    return LOD_MAX_LANES;
}
