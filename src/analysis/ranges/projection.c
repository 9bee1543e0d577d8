#include "analysis/ranges/projection.h"

#include "base/memory.h"

struct projector {
    struct selection *selection;
    struct nesting *ranges;
    struct projected_range *own;    /* by position: the work of that range alone */
    struct projected_range *shared; /* by position: that of its whole chain of `outer` too */
};

static void include(struct projected_range *into, struct projected_range part)
{
    if (part.operations)
        *into = (struct projected_range){into->operations ? interval_widen(into->time, part.time)
                                                          : part.time,
                                         into->operations + part.operations};
}

static void project(const struct projector *projector, uint32_t call, struct interval time)
{
    const struct trace *trace = projector->selection->trace;
    const struct spans *calls = trace_kind(trace, KIND_API);
    const struct track *thread = span_track(trace, calls, call);
    struct interval launch = span_interval(calls, call);
    uint32_t position = nesting_innermost(projector->ranges, thread->pid, thread->tid, launch);
    for (; position != NO_ROW && !nesting_is_tidy(projector->ranges, position, launch);
         position = nesting_next_outer(projector->ranges, trace, position, launch))
        include(&projector->own[position], (struct projected_range){time, 1});
    if (position != NO_ROW)
        include(&projector->shared[position], (struct projected_range){time, 1});
}

static void project_kind(const struct projector *projector, size_t kind)
{
    struct selection *selection = projector->selection;
    const uint32_t *launches = launches_of(selection->trace, kind);
    const struct selected *work = select_spans(selection, kind, SELECT_TRACKS);
    const struct spans *calls = trace_kind(selection->trace, KIND_API);
    bool is_clipped = selection->selector->edges == EDGES_CLIP;
    for (uint32_t row = 0; row < work->count; row++)
        if (selected_has(work, row) && launches[row] != NO_ROW &&
            (!is_clipped || selection_has_moment(selection, calls->start[launches[row]])))
            project(projector, launches[row], span_interval(work->spans, row));
}

void need_projection(struct needs *needs)
{
    /* A range in the window owns work that was launched, and ran, at any time. */
    need_whole(needs, LAUNCH_KIND_BITS, BIT(ATTR_CORRELATION));
    need_whole(needs, BIT(KIND_NVTX), 0);
    need_selected(needs, GPU_KIND_BITS, SELECT_TRACKS, 0);
}

struct projected_range *project_ranges(struct selection *selection, struct nesting *ranges)
{
    g_autofree struct projected_range *shared = g_new0(struct projected_range, ranges->count + 1);
    struct projector projector = {selection, ranges,
                                  g_new0(struct projected_range, ranges->count + 1), shared};
    for (size_t kind = 0; kind < GPU_KINDS; kind++)
        project_kind(&projector, kind);
    for (size_t position = ranges->count; position-- > 0;) {
        include(&projector.own[position], shared[position]);
        if (ranges->outer[position] != NO_ROW)
            include(&shared[ranges->outer[position]], shared[position]);
    }
    return projector.own;
}

struct range_family *range_families(const struct trace *trace, const struct nesting *ranges)
{
    struct range_family *families = array_new(struct range_family, ranges->count);
    for (size_t position = 0; position < ranges->count; position++) {
        uint32_t row = ranges->row[position];
        uint32_t parent = span_track(trace, ranges->spans, row)->style == STYLE_PUSH_POP
                              ? ranges->outer[position]
                              : NO_ROW;
        families[position] =
            (struct range_family){parent, parent == NO_ROW ? 0 : families[parent].depth + 1};
        if (parent != NO_ROW)
            families[parent].children++;
    }
    return families;
}
