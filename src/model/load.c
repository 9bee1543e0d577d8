#include "model/load.h"

#include "base/memory.h"

static uint64_t loaded_attributes(const struct spans *spans)
{
    uint64_t attributes = spans->arguments ? OTHER_ARGUMENTS : 0;
    for (int i = 0; i < ATTRIBUTES; i++)
        attributes |= spans->attribute[i] ? BIT(i) : 0;
    return attributes;
}

/** The kinds that share OTHER_KINDS are always loaded together, so any of them speaks for all. */
static struct kind_load missing_of(const struct spans *spans, struct kind_load asked)
{
    if (spans->depth < asked.depth)
        return asked;
    uint64_t attributes =
        asked.depth == DEPTH_SPANS ? asked.attributes & ~loaded_attributes(spans) : 0;
    return (struct kind_load){attributes ? DEPTH_SPANS : DEPTH_NONE, attributes};
}

/** False if nothing is. */
static bool find_missing(const struct trace *trace, const struct load *load, struct load *missing)
{
    *missing = (struct load){.parts = load->parts & ~trace->parts, .ids = load->ids};
    bool has_any = missing->parts;
    for (size_t kind = 0; kind < MIN(trace->kinds->len, KIND_SLOTS); kind++) {
        missing->kinds[kind] = missing_of(trace_kind(trace, kind), load->kinds[kind]);
        has_any |= missing->kinds[kind].depth != DEPTH_NONE;
    }
    return has_any;
}

bool trace_has_loaded(const struct trace *trace, const struct load *load)
{
    return !find_missing(trace, load, &(struct load){0});
}

/** Gives what the importer did not fill its default, so that reports need no checks. */
static void settle_kind(struct spans *spans, const struct kind_load *load)
{
    for (int i = 0; i < ATTRIBUTES; i++) {
        if (!(load->attributes & BIT(i)) || spans->attribute[i])
            continue;
        spans->attribute[i] = array_new(int64_t, spans->count);
        for (size_t row = 0; row < spans->count; row++)
            spans->attribute[i][row] = NO_VALUE;
    }
    if (load->attributes & OTHER_ARGUMENTS && !spans->arguments)
        spans->arguments = g_array_new(FALSE, FALSE, sizeof(struct argument));
    if (spans->depth < load->depth) {
        spans->depth = load->depth;
        spans->is_partial = load->depth == DEPTH_SPANS && load->is_partial;
    }
}

static bool load_missing(struct trace *trace, const struct load *load)
{
    struct load missing;
    if (trace->error || !find_missing(trace, load, &missing))
        return !trace->error;
    for (size_t kind = 0; kind < trace->kinds->len; kind++)
        g_assert(!trace_kind(trace, kind)->is_partial || !missing.kinds[kind_slot(kind)].depth);
    if (trace->loader && !trace->loader->load(trace->loader, &missing, &trace->error))
        return false;
    for (size_t kind = 0; kind < trace->kinds->len; kind++)
        settle_kind(trace_kind(trace, kind), &missing.kinds[kind_slot(kind)]);
    trace->parts |= missing.parts;
    return true;
}

static void close_spans(struct spans *spans, int64_t end)
{
    for (size_t row = 0; row < spans->count; row++)
        if (spans->end[row] == OPEN_END)
            spans->end[row] = MAX(end, spans->start[row]);
}

/** They end with the capture, which only a count of every kind can tell. */
static void close_ranges(struct trace *trace)
{
    struct load counts = {0};
    for (size_t kind = 0; kind < KIND_SLOTS; kind++)
        counts.kinds[kind].depth = DEPTH_COUNT;
    if (!load_missing(trace, &counts))
        return;
    int64_t end = trace_extent(trace).end;
    close_spans(trace_kind(trace, KIND_NVTX), end);
    close_spans(trace_kind(trace, KIND_MPI), end); /* which may repeat some */
}

bool trace_load(struct trace *trace, const struct load *load, GError **error)
{
    const struct spans *ranges = trace_kind(trace, KIND_NVTX);
    bool had_ranges = ranges->depth == DEPTH_SPANS;
    if (load_missing(trace, load) && !had_ranges && ranges->depth == DEPTH_SPANS &&
        ranges->census.flaws[FLAW_UNCLOSED])
        close_ranges(trace);
    return trace_check(trace, error);
}

bool trace_load_samples(struct trace *trace, const struct intervals *exact, GError **error)
{
    if (trace->loader && !trace->error)
        trace->loader->load(trace->loader, &(struct load){.exact_samples = exact}, &trace->error);
    return trace_check(trace, error);
}

struct interval trace_guess_extent(struct trace *trace)
{
    struct load glance = {.is_glance = true};
    for (size_t kind = 0; kind <= KIND_NVTX; kind++)
        if (trace_kind(trace, kind)->depth == DEPTH_NONE)
            glance.kinds[kind].depth = DEPTH_COUNT;
    /* The kinds stay unloaded, so the next load counts them again. */
    if (trace->loader && !trace->error)
        trace->loader->load(trace->loader, &glance, &trace->error);
    struct interval guess = {INT64_MAX, INT64_MIN};
    for (size_t kind = 0; kind <= KIND_NVTX; kind++) {
        const struct census *census = &trace_kind(trace, kind)->census;
        if (census->count)
            guess = interval_widen(guess, census->bounds);
    }
    return guess.start < guess.end ? guess : (struct interval){0};
}

void trace_unload_partial(struct trace *trace)
{
    for (size_t kind = 0; kind < trace->kinds->len; kind++) {
        if (trace_kind(trace, kind)->is_partial) {
            g_datalist_clear(&trace->derived);
            spans_unload(trace_kind(trace, kind));
        }
    }
}

bool load_may_keep(const struct load *load, size_t kind, struct interval time, struct interval ids)
{
    const struct kind_load *own = &load->kinds[kind_slot(kind)];
    for (uint32_t i = 0; own->follows_ids && i < load->ids->count; i++)
        if (interval_touches(ids, *(const struct interval *)keys_value(load->ids, i)))
            return true;
    return interval_touches(time, own->time);
}
