/*
 * The tree of sampled stacks. The slow twin looks each frame up in a tree that it keeps; here the
 * samples of a node are split by their next frame, so nothing is kept or hashed.
 */
#pragma once

#include "analysis/host/samples.h"

struct call_node {
    uint32_t function, depth;
    int64_t self_samples, total_samples;
    int64_t self, total; /* their weights */
};

/** False stops the walk. */
typedef bool call_node_visitor(void *context, const struct call_node *node);

/** Depth first, the heavier sibling first and then by name. No sample's stack may be empty. */
void walk_call_tree(const struct trace *trace, const GArray *samples, bool is_top_down,
                    call_node_visitor *visit, void *context);
