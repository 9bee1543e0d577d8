#include "select/origins.h"

#include "base/units.h"
#include "model/graph_nodes.h"
#include "model/load.h"
#include "model/waiters.h"

void need_origins(struct needs *needs)
{
    need_launches(needs, GPU_KIND_BITS);
    need_spans(needs, GPU_KIND_BITS, BIT(ATTR_GRAPH_NODE));
    need_spans(needs, BIT(KIND_NVTX), 0);
    need_records(needs, RECORDS_THREADS);
    need_records(needs, RECORDS_GRAPH_NODES);
}

bool needs_have_origins(const struct needs *needs)
{
    return needs->attributes[KIND_KERNEL] & BIT(ATTR_GRAPH_NODE) &&
           needs->parts & BIT(PART_RECORDS + RECORDS_GRAPH_NODES);
}

static void origins_destroy(void *pointer)
{
    keys_deinit(&((struct origins *)pointer)->waiters);
    g_free(pointer);
}

const struct origins *origins_of(struct selection *selection, bool is_whole)
{
    is_whole |= !selection->has_window;
    const char *name = is_whole ? "all origins" : "origins";
    struct origins *origins = derived_find(&selection->derived, name);
    if (origins)
        return origins;
    struct trace *trace = selection->trace;
    origins = g_new(struct origins, 1);
    *origins = (struct origins){
        trace, find_waiters(trace, is_whole ? ALL_TIME : intervals_hull(&selection->window))};
    for (size_t kind = 0; kind < GPU_KINDS; kind++) {
        origins->launches[kind] = launches_of(trace, kind);
        origins->creations[kind] = node_creations_of(trace, kind);
    }
    derived_keep(&selection->derived, name, origins, origins_destroy);
    return origins;
}

static size_t with_waiter(const struct origins *origins, struct work_origin own,
                          struct work_origin *found)
{
    int64_t waiter = waiter_of(origins, own.pid, own.tid);
    size_t count = 0;
    if (waiter != NO_VALUE)
        found[count++] = (struct work_origin){own.pid, waiter, own.time,
                                              own.link == LINK_LAUNCH ? LINK_WAIT : own.link};
    found[count++] = own;
    return count;
}

size_t work_origins(const struct origins *origins, struct work work,
                    struct work_origin found[MAX_ORIGINS])
{
    const struct trace *trace = origins->trace;
    uint32_t call = origins->launches[work.kind][work.row],
             node =
                 origins->creations[work.kind] ? origins->creations[work.kind][work.row] : NO_ROW;
    size_t count = 0;
    if (call != NO_ROW) {
        const struct spans *calls = trace_kind(trace, KIND_API);
        const struct track *thread = span_track(trace, calls, call);
        struct work_origin launch = {thread->pid, thread->tid, span_interval(calls, call),
                                     LINK_LAUNCH};
        count = with_waiter(origins, launch, found);
    }
    if (node != NO_ROW) {
        int64_t *const *field = trace_records(trace, RECORDS_GRAPH_NODES)->field;
        struct interval time = {field[NODE_TIME][node], field[NODE_TIME][node]};
        struct work_origin capture = {field[NODE_PID][node], field[NODE_TID][node], time,
                                      LINK_CAPTURE};
        count += with_waiter(origins, capture, found + count);
    }
    return count;
}

char *describe_indirect_time(const struct indirect_time *time, enum link link)
{
    if (!time->ns[link] || link == LINK_LAUNCH)
        return NULL;
    return g_strdup_printf(
        link == LINK_WAIT
            ? "%s of GPU work counts for the ranges of a thread that is inferred to wait for the "
              "launching one, as backward() waits for PyTorch's autograd thread"
            : "%s of GPU work in graph replays counts for the ranges in which the graph was built",
        readable_duration(time->ns[link]).text);
}
