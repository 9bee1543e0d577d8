#include "base/tree.h"

struct tree_step *tree_walk(const struct keys *tree, GCompareDataFunc compare, void *context)
{
    size_t count = tree->count;
    g_autoptr(GArray) sorted = g_array_sized_new(FALSE, FALSE, sizeof(uint32_t), count);
    for (uint32_t node = 0; node < count; node++)
        g_array_append_val(sorted, node);
    g_array_sort_with_data(sorted, compare, context);

    /* Index `count` stands for the root. */
    g_autofree uint32_t *first_child = g_new(uint32_t, count + 1);
    g_autofree uint32_t *next_sibling = g_new(uint32_t, count + 1);
    for (size_t node = 0; node <= count; node++)
        first_child[node] = NO_KEY;
    for (size_t i = count; i-- > 0;) {
        uint32_t node = g_array_index(sorted, uint32_t, i),
                 parent = MIN(tree_parent(tree, node), count);
        next_sibling[node] = first_child[parent];
        first_child[parent] = node;
    }

    struct tree_step *steps = g_new(struct tree_step, count + 1), *out = steps;
    for (uint32_t node = first_child[count], depth = 0; node != NO_KEY;) {
        *out++ = (struct tree_step){node, depth};
        if (first_child[node] != NO_KEY) {
            node = first_child[node];
            depth++;
            continue;
        }
        for (; depth > 0 && next_sibling[node] == NO_KEY; depth--)
            node = tree_parent(tree, node);
        node = next_sibling[node];
    }
    return steps;
}
