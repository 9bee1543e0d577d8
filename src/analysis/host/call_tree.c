#include "analysis/host/call_tree.h"

#include "base/memory.h"

#include <string.h>

/** A sample on its way down the tree. */
struct climber {
    const uint32_t *frame; /* its next */
    uint32_t left;         /* frames, with that one */
    uint32_t child;        /* among those of the node at hand */
    int64_t weight;
};

struct pending_node {
    struct call_node node;
    size_t first, count; /* of the climbers that go deeper */
};

struct tree_climb {
    const struct trace *trace;
    bool is_top_down;
    struct climber *climbers, *spare;
    uint32_t *child_of; /* by function: 1 + its place among the children at hand, or 0 */
    GArray *pending;    /* the last is the next to visit */
};

static void tree_climb_deinit(struct tree_climb *climb)
{
    g_free(climb->climbers);
    g_free(climb->spare);
    g_free(climb->child_of);
    g_array_unref(climb->pending);
}

/** The reverse of the order of visits. */
static int compare_pending(const void *first, const void *second, void *trace)
{
    const struct call_node *a = first, *b = second;
    return compare_integers(a->total, b->total)
               ?: strcmp(function_symbol(trace, b->function), function_symbol(trace, a->function))
               ?: strcmp(function_module(trace, b->function), function_module(trace, a->function));
}

static void weigh_children(struct tree_climb *climb, struct climber *climbers, size_t count,
                           uint32_t depth)
{
    enum { AHEAD = 8 };
    GArray *pending = climb->pending;
    size_t base = pending->len;
    for (struct climber *own = climbers; own < climbers + count; own++) {
        if (own + AHEAD < climbers + count)
            __builtin_prefetch(own[AHEAD].frame);
        uint32_t *known = &climb->child_of[*own->frame];
        if (!*known)
            *known =
                g_array_append_vals(pending, &(struct pending_node){{*own->frame, depth}}, 1)->len -
                base;
        own->child = *known - 1;
        struct pending_node *child =
            &g_array_index(pending, struct pending_node, base + own->child);
        if (climb->is_top_down ? own->left == 1 : depth == 0) {
            child->node.self_samples++;
            child->node.self = add_saturating(child->node.self, own->weight);
        }
        child->node.total_samples++;
        child->node.total = add_saturating(child->node.total, own->weight);
        child->count += own->left > 1;
    }
}

static void add_children(struct tree_climb *climb, size_t first, size_t count, uint32_t depth)
{
    size_t base = climb->pending->len, place = first;
    weigh_children(climb, climb->climbers + first, count, depth);
    struct pending_node *children = &g_array_index(climb->pending, struct pending_node, base);
    size_t child_count = climb->pending->len - base;
    for (struct pending_node *child = children; child < children + child_count; child++) {
        climb->child_of[child->node.function] = 0;
        child->first = place += child->count;
    }
    for (const struct climber *own = climb->climbers + first; own < climb->climbers + first + count;
         own++)
        if (own->left > 1)
            climb->spare[--children[own->child].first] = (struct climber){
                own->frame + (climb->is_top_down ? -1 : 1), own->left - 1, 0, own->weight};
    memcpy(climb->climbers + first, climb->spare + first, (place - first) * sizeof *climb->spare);
    if (child_count > 1)
        g_qsort_with_data(children, (int)child_count, sizeof *children, compare_pending,
                          (void *)climb->trace);
}

void walk_call_tree(const struct trace *trace, const GArray *samples, bool is_top_down,
                    call_node_visitor *visit, void *context)
{
    local(tree_climb) climb = {trace,
                               is_top_down,
                               array_new(struct climber, samples->len),
                               array_new(struct climber, samples->len),
                               g_new0(uint32_t, trace->functions.count),
                               g_array_sized_new(FALSE, FALSE, sizeof(struct pending_node), 1)};
    for (size_t i = 0; i < samples->len; i++) {
        const struct sample *sample = &g_array_index(samples, struct sample, i);
        climb.climbers[i] =
            (struct climber){sample->stack.frames + (is_top_down ? sample->stack.depth - 1 : 0),
                             sample->stack.depth, 0, sample->weight};
    }
    add_children(&climb, 0, samples->len, 0);
    while (climb.pending->len) {
        struct pending_node next =
            g_array_index(climb.pending, struct pending_node, climb.pending->len - 1);
        g_array_set_size(climb.pending, climb.pending->len - 1);
        if (!visit(context, &next.node))
            return;
        if (next.count)
            add_children(&climb, next.first, next.count, next.node.depth + 1);
    }
}
