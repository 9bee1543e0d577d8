/* The ranges that own a piece of GPU work: those around any of its origins. */
#pragma once

#include "analysis/ranges/nesting.h"
#include "select/origins.h"

#define START_END_STYLES (BIT(STYLE_START_END) | BIT(STYLE_ACROSS_THREADS))

struct owner {
    uint32_t position;
    enum link link;
};

/**
 * Sets `owners` (of struct owner) to the ranges around each origin in turn, from the outermost in.
 * A range around two origins is there twice.
 */
void find_owners(const struct trace *trace, struct nesting *ranges,
                 const struct work_origin *origins, size_t count, GArray *owners);

/**
 * Drops those outer ranges around the capture of a graph node that are named as the ones around the
 * launch, so that the rest read as one path. `names` are those of range_names().
 */
void drop_repeated_owners(const struct nesting *ranges, const uint32_t *names, GArray *owners);

/** What NVIDIA's reports, which follow only a launch on the range's own thread, do not count. */
struct attribution_holes {
    bool of_waits, of_captures, of_crossing_ranges;
};

/** Among the selected work of `kinds`. Needs need_origins(). */
struct attribution_holes find_attribution_holes(struct selection *selection, uint64_t kinds,
                                                enum select_rule rule);
