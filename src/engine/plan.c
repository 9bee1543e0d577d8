#include "engine/plan.h"

#include "analysis/iterations/loop.h"
#include "model/graph_nodes.h"
#include "model/load.h"
#include "model/ranges.h"
#include "select/origins.h"

static bool names_ranges(const struct selector *selector)
{
    return selector_has_ranges(selector) || selector->launched_in->len;
}

void plan_apply_flags(struct needs *needs, const struct selector *selector,
                      const struct trace *trace)
{
    uint64_t listed = selector_listed_kinds(selector, trace, needs->selected);
    if (selector_launchers(selector)->len &&
        (listed | (needs->selected & needs->spans)) & GPU_KIND_BITS)
        need_origins(needs);
    /* Overhead outside the window still decides about a call that reaches into it. */
    if (selector->exclude_overhead && listed & CALL_KIND_BITS)
        need_whole(needs, BIT(KIND_OVERHEAD), 0);
    if (names_ranges(selector))
        needs->tracked |= BIT(KIND_NVTX);
    /* Only the tracks of the ranges tell whether MPI calls were captured as ranges. */
    if (needs->selected == BIT(KIND_MPI))
        needs->tracked |= BIT(KIND_MPI);
    /* For saying why something was not captured. */
    if (needs->selected | needs->counted | needs->tracked | needs->spans | needs->whole |
        needs->parts)
        need_records(needs, RECORDS_DIAGNOSTICS);
    needs->counted |= needs->selected;
    needs->spans |= listed;
    needs->selected = 0;
}

static struct load whole_load(const struct needs *needs)
{
    struct load load = {.parts = needs->parts};
    for (size_t kind = 0; kind < KIND_SLOTS; kind++) {
        if (has_kind(needs->spans | needs->whole, kind))
            load.kinds[kind] = (struct kind_load){DEPTH_SPANS, needs->attributes[kind]};
        else if (has_kind(needs->tracked | needs->counted, kind))
            load.kinds[kind].depth = has_kind(needs->tracked, kind) ? DEPTH_TRACKS : DEPTH_COUNT;
    }
    return load;
}

bool plan_load_whole(struct trace *trace, const struct needs *needs, GError **error)
{
    struct load load = whole_load(needs);
    return trace_load(trace, &load, error);
}

/** Metrics can have millions of samples, so they are read only if they could widen the window. */
static bool load_reach(struct trace *trace, const struct selector *selector, GError **error)
{
    return !selector_passes_spans(selector, trace) ||
           plan_load_whole(trace, &(struct needs){.parts = BIT(PART_COUNTERS)}, error);
}

/** Finds the extent, the tracks and each batch's bounds, and loads what the window cannot narrow.
 */
static bool survey(struct trace *trace, const struct selector *selector, const struct needs *needs,
                   GError **error)
{
    struct load load = whole_load(needs);
    for (size_t kind = 0; kind < KIND_SLOTS; kind++) {
        load.kinds[kind].depth = MAX(load.kinds[kind].depth, DEPTH_COUNT);
        if (has_kind(needs->spans & ~needs->whole, kind))
            load.kinds[kind] =
                (struct kind_load){DEPTH_TRACKS, .follows_ids = needs->follows_launches &&
                                                                has_kind(LAUNCH_KIND_BITS, kind)};
    }
    g_autoptr(GPtrArray) starts = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < selector->nvtx->len; i++)
        add_range_name_starts(starts, selector->nvtx->pdata[i]);
    for (size_t i = 0; i < selector->launched_in->len; i++)
        add_range_name_starts(starts, selector->launched_in->pdata[i]);
    if (selector->nvtx_patterns->len)
        g_ptr_array_add(starts, g_strdup(""));
    if (starts->len && !has_kind(needs->whole, KIND_NVTX))
        load.kinds[KIND_NVTX] =
            (struct kind_load){DEPTH_SPANS, 0, true, ALL_TIME, .name_starts = starts};
    return trace_load(trace, &load, error) && load_reach(trace, selector, error);
}

static struct selection *resolve_surveyed(struct trace *trace, const struct selector *selector,
                                          GError **error)
{
    struct selection *selection = selection_create(trace, selector, false, NULL);
    bool had_some_ranges = trace_kind(trace, KIND_NVTX)->is_partial;
    trace_unload_partial(trace);
    if (selection)
        return selection;
    /* The message suggests a name, for which it needs them all. */
    if (had_some_ranges && !plan_load_whole(trace, &(struct needs){.whole = BIT(KIND_NVTX)}, error))
        return NULL;
    return selection_create(trace, selector, false, error);
}

/** --filter-nvtx takes the work of a whole instance, even where --time cuts the window. */
static struct interval time_to_load(const struct selection *selection)
{
    struct interval time = intervals_hull(&selection->window);
    for (size_t i = 0; selection->selector->projects_nvtx && i < selection->launch_sites->len; i++)
        time = interval_widen(time,
                              g_array_index(selection->launch_sites, struct launch_site, i).time);
    return time;
}

/** Loads, of `kinds`, the spans that touch `time` or have one of `ids`, which may be NULL. */
static bool load_part_of(struct trace *trace, const struct needs *needs, uint64_t kinds,
                         struct interval time, const struct keys *ids, GError **error)
{
    struct load load = {.ids = ids};
    for (size_t kind = 0; kind < KIND_SLOTS; kind++)
        if (has_kind(kinds, kind))
            load.kinds[kind] = (struct kind_load){DEPTH_SPANS, needs->attributes[kind], true, time,
                                                  ids && has_kind(LAUNCH_KIND_BITS, kind)};
    return trace_load(trace, &load, error);
}

/** Fills `ids` with the bounds, for each process, of the correlation ids in `time`. */
static bool find_ids(struct trace *trace, uint64_t kinds, struct interval time, struct keys *ids,
                     GError **error)
{
    struct needs probe = {0};
    need_spans(&probe, kinds, BIT(ATTR_CORRELATION));
    if (!load_part_of(trace, &probe, kinds, time, NULL, error))
        return false;
    for (size_t kind = 0; kind < BUILTIN_KINDS; kind++) {
        const struct spans *spans = trace_kind(trace, kind);
        for (size_t row = 0; has_kind(kinds, kind) && row < spans->count; row++) {
            int64_t id = spans->attribute[ATTR_CORRELATION][row];
            if (id <= 0 || !interval_touches(span_interval(spans, row), time))
                continue;
            struct interval *bounds = keys_at(ids, &span_track(trace, spans, row)->pid);
            bounds->start = bounds->start ?: id;
            *bounds = interval_widen(*bounds, (struct interval){id, id});
        }
    }
    trace_unload_partial(trace);
    return true;
}

/** `time`, and the launches that `ids` bring in from outside it. */
static struct interval time_with_launches(const struct trace *trace, struct interval time,
                                          const struct keys *ids)
{
    const struct spans *calls = trace_spans(trace, KIND_API);
    const struct load load = {.kinds[KIND_API] = {.time = time, .follows_ids = true}, .ids = ids};
    for (size_t row = 0; row < calls->count; row++)
        if (load_keeps(&load, KIND_API, span_interval(calls, row),
                       span_track(trace, calls, row)->pid, calls->attribute[ATTR_CORRELATION][row]))
            time = interval_widen(time, span_interval(calls, row));
    return time;
}

static bool load_window(const struct selection *selection, const struct needs *needs,
                        GError **error)
{
    struct trace *trace = selection->trace;
    struct interval time = time_to_load(selection);
    uint64_t kinds = needs->spans & ~needs->whole;
    /* For most of the capture, narrowing would cost more than it saves. */
    if (interval_length(time) > interval_length(trace_extent(trace)) / 2)
        return plan_load_whole(trace, needs, error);
    if (!needs->follows_launches)
        return load_part_of(trace, needs, kinds, time, NULL, error);

    local(keys) ids = {1, sizeof(struct interval)};
    struct interval of_cuda = needs->checks_health ? with_look_back(trace, time) : time;
    uint64_t cuda = kinds & (LAUNCH_KIND_BITS | BIT(KIND_SYNC));
    if (!find_ids(trace, (needs->spans | needs->whole) & LAUNCH_KIND_BITS, of_cuda, &ids, error) ||
        !load_part_of(trace, needs, cuda, of_cuda, &ids, error) ||
        !load_part_of(trace, needs, kinds & ~cuda & ~BIT(KIND_NVTX), time, NULL, error))
        return false;
    time = time_with_launches(trace, time, &ids);
    if (needs_have_origins(needs))
        time = time_with_node_creations(trace, time);
    return load_part_of(trace, needs, kinds & BIT(KIND_NVTX), time, NULL, error);
}

static bool loads_whole(void)
{
    return g_strcmp0(g_getenv("NSPAN_LOAD"), "whole") == 0;
}

/** Spares the survey where it would only lead to loading everything. */
static bool looks_wide(struct trace *trace, const struct selector *selector)
{
    if (selector_has_ranges(selector))
        return false;
    struct interval guess = trace_guess_extent(trace);
    return selector_longest_time(selector, guess) > interval_length(guess) / 2;
}

static struct selection *select_window(struct trace *trace, const struct selector *selector,
                                       const struct needs *needs, GError **error)
{
    if (!selector_check(selector, trace, error))
        return NULL;
    trace_unload_partial(trace);
    struct needs all = *needs;
    if (selector_has_window(selector))
        need_extent(&all);
    if (selector->has_iterations)
        need_loop(&all);
    if (names_ranges(selector))
        need_whole(&all, BIT(KIND_NVTX), 0);
    struct load whole = whole_load(&all);
    if (!selector_has_window(selector) || needs->is_open_ended || selector->has_iterations ||
        trace_has_loaded(trace, &whole) || loads_whole() || looks_wide(trace, selector))
        return trace_load(trace, &whole, error) && load_reach(trace, selector, error)
                   ? selection_create(trace, selector, false, error)
                   : NULL;

    owned(selection) selection =
        survey(trace, selector, needs, error) ? resolve_surveyed(trace, selector, error) : NULL;
    return selection && load_window(selection, needs, error) ? g_steal_pointer(&selection) : NULL;
}

static bool load_samples(struct selection *selection, enum counter_detail detail, GError **error)
{
    struct trace *trace = selection->trace;
    const struct selector *selector = selection->selector;
    if (detail == COUNTER_BOUNDS || !trace_counters(trace)->len)
        return true;
    bool is_clipped =
        selection->has_window && selector->edges == EDGES_CLIP && !selector->projects_nvtx;
    /* Without spans, the last two samples tell when the counters end. */
    if (detail == COUNTER_WHOLE || (detail == COUNTER_IN_WINDOW && !is_clipped) ||
        !interval_length(trace_extent(trace)) || loads_whole())
        return trace_load(trace, &(struct load){.parts = BIT(PART_COUNTER_SAMPLES)}, error);
    const struct intervals *window = selection_window(selection);
    local(intervals) edges = {0};
    for (size_t i = 0; i < window->count; i++) {
        struct interval piece = window->items[i];
        intervals_add(&edges, (struct interval){piece.start, piece.start + 1});
        intervals_add(&edges, (struct interval){piece.end - 1, piece.end});
    }
    return trace_load_samples(trace, detail == COUNTER_MEANS ? &edges : window, error);
}

struct selection *plan_select(struct trace *trace, const struct selector *selector,
                              const struct needs *needs, GError **error)
{
    owned(selection) selection = select_window(trace, selector, needs, error);
    if (selection && selector->has_iterations &&
        !(selection = select_iterations(selection, error)) && error &&
        (*error)->code != ERROR_USAGE) {
        (*error)->code = ERROR_INPUT;
        g_prefix_error(error, "%s: ", trace->path);
    }
    return selection && load_samples(selection, needs->counters, error)
               ? g_steal_pointer(&selection)
               : NULL;
}
