#include "analysis/gpu/gaps.h"

#include "analysis/gpu/busy.h"
#include "analysis/health/health.h"
#include "analysis/ranges/nesting.h"
#include "model/order.h"
#include "model/ranges.h"

static int compare_gaps(const void *first, const void *second)
{
    const struct gap *a = first, *b = second;
    return compare_integers(interval_length(b->time), interval_length(a->time)) ?:
           compare_integers(a->gpu, b->gpu) ?: compare_integers(a->time.start, b->time.start);
}

struct gap_search {
    GArray *gaps;
    int64_t shortest;
    size_t most, count;
    int64_t shortest_kept;
};

static void keep_longest(struct gap_search *search)
{
    g_array_sort(search->gaps, compare_gaps);
    if (search->gaps->len <= search->most)
        return;
    g_array_set_size(search->gaps, search->most);
    /* Gaps come in the order that breaks ties, so an equal one would lose. */
    search->shortest_kept =
        interval_length(g_array_index(search->gaps, struct gap, search->most - 1).time) + 1;
}

static inline void add_gap(struct gap_search *search, int64_t gpu, struct interval time)
{
    if (interval_length(time) < search->shortest)
        return;
    search->count++;
    if (interval_length(time) < search->shortest_kept)
        return;
    struct gap gap = {gpu, time, {0, NO_ROW}, NO_VALUE, NO_VALUE, NO_VALUE, NO_VALUE, NO_VALUE};
    g_array_append_val(search->gaps, gap);
    if (search->gaps->len / 2 > search->most)
        keep_longest(search);
}

/** Only the parts in which no missing work can have run are idle. */
static inline void offer_gap(struct gap_search *search, int64_t gpu, struct interval time,
                             const struct intervals *unknown)
{
    if (interval_length(time) < search->shortest)
        return;
    for (size_t i = intervals_after(unknown, time.start);
         i < unknown->count && unknown->items[i].start < time.end; i++) {
        add_gap(search, gpu, (struct interval){time.start, unknown->items[i].start});
        time.start = unknown->items[i].end;
    }
    add_gap(search, gpu, time);
}

GArray *find_gaps(struct selection *selection, int64_t shortest, size_t most, size_t *count)
{
    struct gap_search search = {g_array_new(FALSE, FALSE, sizeof(struct gap)), MAX(shortest, 1),
                                MAX(most, 1)};
    const GArray *uses = gpu_uses(selection, SELECT_LENIENT, false);
    const struct intervals *window = selection_window(selection);
    for (size_t u = 0; u < uses->len; u++) {
        const struct gpu_use *use = &g_array_index(uses, struct gpu_use, u);
        local(intervals) unknown = unknown_time(selection, NO_VALUE, use->gpu);
        for (size_t w = 0; w < window->count; w++) {
            struct interval rest = window->items[w];
            for (size_t i = intervals_after(&use->any, rest.start);
                 i < use->any.count && use->any.items[i].start < rest.end; i++) {
                offer_gap(&search, use->gpu, (struct interval){rest.start, use->any.items[i].start},
                          &unknown);
                rest.start = use->any.items[i].end;
            }
            offer_gap(&search, use->gpu, rest, &unknown);
        }
    }
    keep_longest(&search);
    *count = search.count;
    return search.gaps;
}

static struct work work_starting_at(struct selection *selection, const uint32_t *const *orders,
                                    int64_t gpu, int64_t time)
{
    for (size_t kind = 0; kind < GPU_KINDS; kind++) {
        const struct selected *selected = select_spans(selection, kind, SELECT_LENIENT);
        const struct spans *spans = selected->spans;
        size_t low = count_started_before(spans, orders[kind], selected->count, time);
        for (; low < selected->count && spans->start[row_at(orders[kind], low)] == time; low++)
            if (span_track(selection->trace, spans, row_at(orders[kind], low))->gpu == gpu)
                return (struct work){kind, row_at(orders[kind], low)};
    }
    return (struct work){0, NO_ROW};
}

static void find_launchers(struct selection *selection, GArray *gaps, struct intervals *all)
{
    struct trace *trace = selection->trace;
    const uint32_t *orders[GPU_KINDS];
    for (size_t kind = 0; kind < GPU_KINDS; kind++)
        orders[kind] = order_by_start(trace, kind);
    for (size_t i = 0; i < gaps->len; i++) {
        struct gap *gap = &g_array_index(gaps, struct gap, i);
        gap->next = work_starting_at(selection, orders, gap->gpu, gap->time.end);
        uint32_t call =
            gap->next.row == NO_ROW ? NO_ROW : launches_of(trace, gap->next.kind)[gap->next.row];
        if (call == NO_ROW)
            continue;
        gap->pid = span_track(trace, trace_kind(trace, KIND_API), call)->pid;
        gap->tid = span_track(trace, trace_kind(trace, KIND_API), call)->tid;
        intervals_add(all, gap->time);
    }
    intervals_finish(all);
}

void need_gaps(struct needs *needs)
{
    need_health(needs);
    need_selected(needs, GPU_KIND_BITS, SELECT_LENIENT, 0);

    need_spans(needs, BIT(KIND_NVTX) | BIT(KIND_OSRT) | BIT(KIND_CPU), 0);
    needs->aspects |= ASPECT_FOLDING;
}

/** Any range that covers more than half of a gap covers its middle. */
static uint32_t range_over_most(struct trace *trace, struct nesting *ranges, const struct gap *gap)
{
    int64_t length = interval_length(gap->time), middle = gap->time.start + length / 2;
    struct interval moment = {middle, middle + 1};
    uint32_t position = nesting_innermost(ranges, gap->pid, gap->tid, moment);
    while (position != NO_ROW &&
           interval_length(interval_clip(span_interval(ranges->spans, ranges->row[position]),
                                         gap->time)) <= length / 2)
        position = nesting_next_outer(ranges, trace, position, moment);
    return position == NO_ROW ? NO_ROW : ranges->row[position];
}

/** What the spans of one kind on the launching thread have of a gap. */
struct presence {
    int64_t covered; /* NO_VALUE if the kind was not captured */
    int64_t longest;
    uint32_t longest_name;
};

static struct presence presence_in(struct nesting *calls, const struct gap *gap)
{
    const struct spans *spans = calls->spans;
    struct thread_activity activity = nesting_activity(calls, gap->pid, gap->tid, gap->time);
    if (activity.longest == NO_ROW)
        return (struct presence){spans->census.count ? activity.covered : NO_VALUE};
    struct interval part = interval_clip(span_interval(spans, activity.longest), gap->time);
    return (struct presence){activity.covered, interval_length(part),
                             spans->name[activity.longest]};
}

void explain_gaps(struct selection *selection, GArray *gaps)
{
    struct trace *trace = selection->trace;

    local(intervals) near = {0};
    find_launchers(selection, gaps, &near);
    if (!near.count)
        return;
    owned(nesting) cuda = nesting_create_deep(trace, KIND_API, ANY_STYLE, &near);
    owned(nesting) os = nesting_create_deep(trace, KIND_OSRT, ANY_STYLE, &near);
    owned(nesting) running = nesting_create_deep(trace, KIND_CPU, ANY_STYLE, &near);
    owned(nesting) ranges =
        nesting_create_deep(trace, KIND_NVTX, BIT(STYLE_PUSH_POP) | BIT(STYLE_START_END), &near);
    const uint32_t *names = range_names(trace, selection->selector->fold_names);
    for (size_t i = 0; i < gaps->len; i++) {
        struct gap *gap = &g_array_index(gaps, struct gap, i);
        if (gap->tid == NO_VALUE)
            continue;
        struct presence in_cuda = presence_in(cuda, gap), in_os = presence_in(os, gap);
        gap->in_cuda = in_cuda.covered;
        gap->in_os = in_os.covered;
        gap->on_core = presence_in(running, gap).covered;
        gap->cuda_name = in_cuda.longest_name;
        gap->os_name = in_os.longest_name;
        gap->call_name = in_os.longest > in_cuda.longest ? gap->os_name : gap->cuda_name;
        uint32_t range = range_over_most(trace, ranges, gap);
        gap->range_name = range == NO_ROW ? 0 : names[range];
    }
}
