#include "model/graph_nodes.h"

#include "base/intervals.h"
#include "base/memory.h"

/** Far more clones of clones than a program makes; it ends a circle in a damaged file. */
enum { MAX_CLONINGS = 64 };

struct node_history {
    uint32_t row; /* its earliest event */
    int64_t original;
};

static struct keys index_nodes(const struct records *events)
{
    int64_t *const *field = events->field;
    struct keys nodes = {2, sizeof(struct node_history)};
    for (uint32_t row = 0; row < events->count; row++) {
        if (field[NODE_ID][row] == NO_VALUE || field[NODE_TIME][row] == NO_VALUE)
            continue;
        uint32_t known = nodes.count;
        struct node_history *node = keys_at(&nodes, KEY(field[NODE_PID][row], field[NODE_ID][row]));
        if (nodes.count > known)
            *node = (struct node_history){row, NO_VALUE};
        if (field[NODE_TIME][row] < field[NODE_TIME][node->row])
            node->row = row;
        if (field[NODE_ORIGINAL][row] > 0)
            node->original = field[NODE_ORIGINAL][row];
    }
    return nodes;
}

static uint32_t find_creation(const struct keys *nodes, int64_t pid, int64_t id)
{
    for (size_t i = 0; id > 0 && i < MAX_CLONINGS; i++) {
        const struct node_history *node = keys_lookup(nodes, KEY(pid, id));
        if (!node || node->original == NO_VALUE)
            return node ? node->row : NO_ROW;
        id = node->original;
    }
    return NO_ROW;
}

const uint32_t *node_creations_of(struct trace *trace, size_t kind)
{
    static const char *const names[GPU_KINDS] = {"kernel nodes", "copy nodes", "memset nodes",
                                                 "graph nodes"};
    const struct records *events = trace_records(trace, RECORDS_GRAPH_NODES);
    uint32_t *creations = trace_derived(trace, names[kind]);
    if (creations || !events->count)
        return creations;
    const struct spans *work = trace_spans(trace, kind);
    local(keys) nodes = index_nodes(events);
    creations = array_new(uint32_t, work->count);
    for (size_t row = 0; row < work->count; row++)
        creations[row] = find_creation(&nodes, span_track(trace, work, row)->pid,
                                       work->attribute[ATTR_GRAPH_NODE][row]);
    return trace_set_derived(trace, names[kind], creations, g_free);
}

struct interval time_with_node_creations(struct trace *trace, struct interval time)
{
    const int64_t *created = trace_records(trace, RECORDS_GRAPH_NODES)->field[NODE_TIME];
    for (size_t kind = 0; kind < GPU_KINDS; kind++) {
        const uint32_t *creations = node_creations_of(trace, kind);
        for (size_t row = 0; creations && row < trace_kind(trace, kind)->count; row++)
            if (creations[row] != NO_ROW)
                time = interval_widen(
                    time, (struct interval){created[creations[row]], created[creations[row]]});
    }
    return time;
}
