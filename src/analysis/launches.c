#include "analysis/launches.h"

#include "base/memory.h"

#include <string.h>

/** A hash table of the calls, chained through `next`. */
struct call_index {
    size_t mask;
    uint32_t *head, *next;
};

static void call_index_destroy(void *pointer)
{
    struct call_index *index = pointer;
    g_free(index->head);
    g_free(index->next);
    g_free(index);
}

/** Neighbouring ids get neighbouring buckets, so a capture's order is also the memory's. */
static inline size_t bucket_of(const struct call_index *index, int64_t pid, int64_t id)
{
    return (hash_mix(pid, id >> 10) + (uint64_t)id) & index->mask;
}

static const struct call_index *index_calls(struct trace *trace, const struct spans *calls)
{
    struct call_index *index = trace_derived(trace, "call index");
    if (index)
        return index;
    index = trace_set_derived(trace, "call index", g_new(struct call_index, 1), call_index_destroy);
    index->mask = BIT(g_bit_storage(calls->count)) - 1;
    index->head =
        memset(array_new(uint32_t, index->mask + 1), 0xff, (index->mask + 1) * sizeof(uint32_t));
    index->next = array_new(uint32_t, calls->count);
    const int64_t *ids = calls->attribute[ATTR_CORRELATION];
    for (size_t row = 0; row < calls->count; row++) {
        /* CUPTI gives work without a launch, such as a page migration, the id 0. */
        if (ids[row] == NO_VALUE || ids[row] == 0)
            continue;
        int64_t pid = span_track(trace, calls, row)->pid;
        uint32_t *head = &index->head[bucket_of(index, pid, ids[row])], *link = head;
        while (*link != NO_ROW &&
               (ids[*link] != ids[row] || span_track(trace, calls, *link)->pid != pid))
            link = &index->next[*link];
        /* A driver call inside a runtime call can share its id; the outer one is the launch. */
        if (*link == NO_ROW || calls->start[row] < calls->start[*link]) {
            index->next[row] = *link == NO_ROW ? NO_ROW : index->next[*link];
            *link = row;
        }
    }
    return index;
}

void launches_want(struct trace *trace, uint64_t gpu_kinds)
{
    trace_want(trace, KIND_API, BIT(ATTR_CORRELATION));
    for (size_t kind = 0; kind < GPU_KINDS; kind++)
        if (gpu_kinds & BIT(kind))
            trace_want(trace, kind, BIT(ATTR_CORRELATION));
}

const uint32_t *launches_of(struct trace *trace, size_t kind)
{
    static const char *const names[GPU_KINDS] = {"kernel launches", "copy launches",
                                                 "memset launches", "graph launches"};
    uint32_t *launches = trace_derived(trace, names[kind]);
    if (launches)
        return launches;
    launches_want(trace, BIT(kind));
    const struct spans *calls = trace_spans(trace, KIND_API, 0),
                       *work = trace_spans(trace, kind, 0);
    const struct call_index *index = index_calls(trace, calls);
    const int64_t *call_ids = calls->attribute[ATTR_CORRELATION];
    launches = array_new(uint32_t, work->count);
    for (size_t row = 0; row < work->count; row++) {
        int64_t id = work->attribute[ATTR_CORRELATION][row],
                pid = span_track(trace, work, row)->pid;
        uint32_t call = index->head[bucket_of(index, pid, id)];
        while (call != NO_ROW &&
               (call_ids[call] != id || span_track(trace, calls, call)->pid != pid))
            call = index->next[call];
        launches[row] = call;
    }
    return trace_set_derived(trace, names[kind], launches, g_free);
}

static void launched_work_destroy(void *pointer)
{
    struct launched_work *work = pointer;
    g_free(work->first);
    g_free(work->items);
    g_free(work);
}

const struct launched_work *launched_work(struct trace *trace)
{
    struct launched_work *work = trace_derived(trace, "launched work");
    if (work)
        return work;
    launches_want(trace, GPU_KIND_BITS);
    size_t calls = trace_spans(trace, KIND_API, 0)->count;
    work = trace_set_derived(trace, "launched work", g_new(struct launched_work, 1),
                             launched_work_destroy);
    work->first = g_new0(uint32_t, calls + 2);
    for (size_t kind = 0; kind < GPU_KINDS; kind++) {
        const uint32_t *launches = launches_of(trace, kind);
        for (size_t row = 0; row < trace_kind(trace, kind)->count; row++)
            if (launches[row] != NO_ROW)
                work->first[launches[row] + 2]++;
    }
    for (size_t call = 1; call < calls + 2; call++)
        work->first[call] += work->first[call - 1];
    work->items = array_new(struct work, work->first[calls + 1]);
    for (size_t kind = 0; kind < GPU_KINDS; kind++) {
        const uint32_t *launches = launches_of(trace, kind);
        for (size_t row = 0; row < trace_kind(trace, kind)->count; row++)
            if (launches[row] != NO_ROW)
                work->items[work->first[launches[row] + 1]++] = (struct work){kind, row};
    }
    return work;
}
