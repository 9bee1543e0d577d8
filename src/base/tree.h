/* A tree of named nodes that grows by lookups, such as the tree of ranges. */
#pragma once

#include "base/keys.h"

#define TREE_ROOT NO_KEY

/** `keys` of (parent, label). A node's number is above its parent's. */
static inline struct keys tree_init(size_t value_size)
{
    return (struct keys){2, value_size};
}

static inline uint32_t tree_child(struct keys *tree, uint32_t parent, uint32_t label)
{
    return keys_add(tree, KEY(parent, label));
}

static inline uint32_t tree_parent(const struct keys *tree, uint32_t node)
{
    return (uint32_t)keys_key(tree, node)[0];
}

static inline uint32_t tree_label(const struct keys *tree, uint32_t node)
{
    return (uint32_t)keys_key(tree, node)[1];
}

struct tree_step {
    uint32_t node, depth;
};

/**
 * All nodes, depth first. `compare` gets pointers to the uint32_t numbers of two siblings. Free
 * the result with g_free().
 */
struct tree_step *tree_walk(const struct keys *tree, GCompareDataFunc compare, void *context);
