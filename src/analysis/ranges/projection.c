#include "analysis/ranges/projection.h"

#include "base/memory.h"

static void visit_ranges(struct selection *selection, struct nesting *ranges, struct work work,
                         uint32_t call, work_visitor *visit, void *context)
{
    const struct spans *calls = trace_kind(selection->trace, KIND_API);
    const struct track *thread = span_track(selection->trace, calls, call);
    struct interval launch = span_interval(calls, call);
    uint32_t position = nesting_innermost(ranges, thread->pid, thread->tid, launch);
    if (position == NO_ROW)
        visit(context, work, OUTSIDE_RANGES);
    for (; position != NO_ROW;
         position = nesting_next_outer(ranges, selection->trace, position, launch))
        visit(context, work, position);
}

void visit_owned_work(struct selection *selection, struct nesting *ranges, uint64_t kinds,
                      enum select_rule rule, work_visitor *visit, void *context)
{

    bool follows_launches = rule == SELECT_TRACKS,
         is_clipped = selection->selector->edges == EDGES_CLIP;
    for (uint32_t kind = 0; kind < GPU_KINDS; kind++) {
        if (!(kinds & BIT(kind)))
            continue;
        const uint32_t *launches = launches_of(selection->trace, kind);
        const struct selected *selected = select_spans(selection, kind, rule);
        const struct spans *calls = trace_kind(selection->trace, KIND_API);
        for (uint32_t row = 0; row < selected->count; row++) {
            uint32_t call = launches[row];
            if (!selected_has(selected, row))
                continue;
            if (follows_launches && (is_clipped || call == NO_ROW) &&
                !selection_has_moment(selection, call == NO_ROW ? selected->spans->start[row]
                                                                : calls->start[call]))
                continue;
            if (call == NO_ROW)
                visit(context, (struct work){kind, row}, LAUNCH_UNKNOWN);
            else
                visit_ranges(selection, ranges, (struct work){kind, row}, call, visit, context);
        }
    }
}

struct projector {
    const struct trace *trace;
    struct projected_range *ranges;
};

static void project(void *context, struct work work, uint32_t position)
{
    if (position >= LAUNCH_UNKNOWN)
        return;
    const struct projector *projector = context;
    struct projected_range *range = &projector->ranges[position];
    struct interval time = span_interval(trace_kind(projector->trace, work.kind), work.row);
    range->time = range->operations++ ? (struct interval){MIN(range->time.start, time.start),
                                                          MAX(range->time.end, time.end)}
                                      : time;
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
    struct projector projector = {selection->trace,
                                  g_new0(struct projected_range, ranges->count + 1)};
    visit_owned_work(selection, ranges, GPU_KIND_BITS, SELECT_TRACKS, project, &projector);
    return projector.ranges;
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
