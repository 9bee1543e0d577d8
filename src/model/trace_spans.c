/* Decides which spans a trace loads, and when. */
#include "model/trace.h"

#include "base/memory.h"

void trace_want(struct trace *trace, size_t kind, uint64_t attributes)
{
    struct spans *spans = trace_kind(trace, kind);
    for (int i = 0; i < ATTRIBUTES; i++)
        if (attributes & BIT(i) && !spans->attribute[i])
            spans->wanted_attributes |= BIT(i);
    /* No write for what is loaded, so that threads can share it. */
    if (!spans->is_loaded || spans->wanted_attributes)
        spans->is_wanted = true;
}

/** Gives the attributes that nothing filled their default, so that reports need no checks. */
static void settle_wants(struct spans *spans)
{
    for (int i = 0; i < ATTRIBUTES; i++) {
        if (!(spans->wanted_attributes & BIT(i)) || spans->attribute[i])
            continue;
        spans->attribute[i] = array_new(int64_t, spans->count);
        for (size_t row = 0; row < spans->count; row++)
            spans->attribute[i][row] = NO_VALUE;
    }
    spans->is_loaded |= spans->is_wanted;
    spans->is_counted |= spans->is_wanted;
    spans->is_wanted = false;
    spans->wanted_attributes = 0;
}

static void load_spans(struct trace *trace, bool count_all)
{
    bool has_work = false;
    for (size_t kind = 0; kind < trace->kinds->len; kind++)
        has_work |= trace_kind(trace, kind)->is_wanted ||
                    (count_all && !trace_kind(trace, kind)->is_counted);
    if (!has_work)
        return;
    struct spans *ranges = trace_kind(trace, KIND_NVTX);
    bool ranges_are_new = ranges->is_wanted && !ranges->is_loaded;
    if (trace->loader && !trace->error)
        trace->loader->load_spans(trace->loader, count_all, &trace->error);
    for (size_t kind = 0; kind < trace->kinds->len; kind++) {
        settle_wants(trace_kind(trace, kind));
        trace_kind(trace, kind)->is_counted |= count_all;
    }
    if (ranges_are_new && ranges->census.flaws[FLAW_UNCLOSED]) {
        int64_t end = trace_extent(trace).end;
        for (size_t row = 0; row < ranges->count; row++)
            if (ranges->end[row] == OPEN_END)
                ranges->end[row] = MAX(end, ranges->start[row]);
    }
}

const struct spans *trace_spans(struct trace *trace, size_t kind, uint64_t attributes)
{
    trace_want(trace, kind, attributes);
    if (trace_kind(trace, kind)->is_wanted)
        load_spans(trace, false);
    return trace_kind(trace, kind);
}

struct interval trace_extent(struct trace *trace)
{
    load_spans(trace, true);
    struct census all = {0};
    for (size_t kind = 0; kind < trace->kinds->len; kind++)
        census_add(&all, &trace_kind(trace, kind)->census);
    /* The profiler's set-up lies before 0, unless the whole capture was shifted there. */
    if (all.bounds.end > trace->shift_ns)
        all.bounds.start = MAX(all.bounds.start, trace->shift_ns);
    return all.bounds;
}

static bool has_launch_ids(size_t kind)
{
    return kind < GPU_KINDS || kind == KIND_API;
}

static void widen(struct interval *range, struct interval part)
{
    *range = (struct interval){MIN(range->start, part.start), MAX(range->end, part.end)};
}

static void want_launch_ids(struct trace *trace)
{
    for (size_t kind = 0; kind <= KIND_API; kind++)
        if (has_launch_ids(kind))
            trace_want(trace, kind, BIT(ATTR_CORRELATION));
}

static void note_correlations(struct trace *trace, const struct spans *spans, struct keys *ranges)
{
    for (size_t row = 0; row < spans->count; row++) {
        int64_t id = spans->attribute[ATTR_CORRELATION][row];
        if (id <= 0)
            continue;
        struct interval *range = keys_at(ranges, &span_track(trace, spans, row)->pid);
        if (!range->start)
            range->start = id;
        widen(range, (struct interval){id, id});
    }
}

void trace_narrow(struct trace *trace, struct interval time, bool follow_launches)
{
    struct horizon *horizon = &trace->horizon;
    for (size_t kind = 0; kind < trace->kinds->len; kind++)
        if (trace_kind(trace, kind)->is_loaded)
            return;
    horizon->is_set = true;
    horizon->time = horizon->nvtx_time = time;
    if (!follow_launches)
        return;

    want_launch_ids(trace);
    load_spans(trace, false);
    for (size_t kind = 0; kind <= KIND_API; kind++) {
        if (has_launch_ids(kind)) {
            note_correlations(trace, trace_kind(trace, kind), &horizon->correlations);
            spans_unload(trace_kind(trace, kind));
        }
    }
    const struct spans *calls = trace_spans(trace, KIND_API, BIT(ATTR_CORRELATION));
    for (size_t row = 0; row < calls->count; row++)
        widen(&horizon->nvtx_time, span_interval(calls, row));
}

bool horizon_includes(const struct horizon *horizon, size_t kind, struct interval span, int64_t pid,
                      int64_t correlation)
{
    /* Overhead outside the window still decides which calls --exclude-overhead drops. */
    struct interval time = kind == KIND_NVTX ? horizon->nvtx_time : horizon->time;
    if (!horizon->is_set || kind == KIND_OVERHEAD ||
        (span.start <= time.end && span.end >= time.start))
        return true;
    const struct interval *ids =
        has_launch_ids(kind) ? keys_lookup(&horizon->correlations, &pid) : NULL;
    return ids && correlation >= ids->start && correlation <= ids->end;
}
