#include "select/selected.h"

#include "model/ranges.h"
#include "select/launched.h"

struct interval selected_shown(const struct selected *selected, size_t row)
{
    struct interval span = span_interval(selected->spans, row);
    if (!selected->window || selected->edges != EDGES_CLIP || span.start == span.end)
        return span;
    const struct intervals *window = selected->window;
    size_t first = intervals_after(window, span.start),
           last = intervals_after(window, span.end - 1);
    if (last == window->count || window->items[last].start >= span.end)
        last--;
    return interval_clip(span,
                         (struct interval){window->items[first].start, window->items[last].end});
}

static uint8_t *choose_tracks(const struct selection *selection, const struct spans *spans,
                              enum select_rule rule)
{
    g_autofree uint8_t *passes = g_new0(uint8_t, selection->trace->tracks.count);
    bool passes_all = true;
    for (size_t i = 0; i < spans->tracks->len; i++) {
        uint32_t track = g_array_index(spans->tracks, uint32_t, i);
        passes[track] =
            selection_has_track(selection, spans->kind, trace_track(selection->trace, track), rule);
        passes_all &= passes[track];
    }
    return passes_all ? NULL : g_steal_pointer(&passes);
}

static uint8_t *choose_names(const struct selection *selection, const struct selected *selected)
{
    size_t strings = strings_count(selection->trace->strings);
    uint8_t *passes = g_new0(uint8_t, strings);
    g_autofree bool *is_tested = g_new0(bool, strings);
    for (size_t row = 0; row < selected->count; row++) {
        uint32_t name = selected->spans->name[row];
        if (!is_tested[name]) {
            is_tested[name] = true;
            passes[name] =
                selection_has_name(selection, trace_text(selection->trace, selected->name[row]));
        }
    }
    return passes;
}

struct intervals overhead_time(struct trace *trace)
{
    const struct spans *overhead = trace_spans(trace, KIND_OVERHEAD);
    struct intervals time = {0};
    for (size_t row = 0; row < overhead->count; row++)
        intervals_add(&time, span_interval(overhead, row));
    intervals_finish(&time);
    intervals_index(&time);
    return time;
}

static uint8_t *choose_undisturbed(struct trace *trace, const struct spans *calls)
{
    local(intervals) disturbed = overhead_time(trace);
    uint8_t *passes = g_new(uint8_t, calls->count);
    int64_t overlap;
    for (size_t row = 0; row < calls->count; row++)
        passes[row] = !window_take(&disturbed, EDGES_CLIP, span_interval(calls, row), &overlap);
    return passes;
}

static void selected_destroy(void *pointer)
{
    struct selected *selected = pointer;
    if (!selected)
        return;
    g_free(selected->tracks);
    g_free(selected->names);
    g_free(selected->rows);
    g_free(selected);
}

static struct selected **slot_of(struct selection *selection, size_t kind, enum select_rule rule)
{
    if (!selection->selected) {
        selection->selected = g_ptr_array_new_with_free_func(selected_destroy);
        g_ptr_array_set_size(selection->selected, (int)selection->trace->kinds->len * SELECT_RULES);
    }
    return (struct selected **)&selection->selected->pdata[kind * SELECT_RULES + rule];
}

const struct selected *select_spans(struct selection *selection, size_t kind, enum select_rule rule)
{
    struct trace *trace = selection->trace;
    const struct selector *selector = selection->selector;
    bool is_chosen =
        rule >= SELECT_TIME || (rule == SELECT_LENIENT ? selection_lists_kind(selection, kind)
                                                       : selection_has_kind(selection, kind));
    const struct spans *spans = is_chosen ? trace_spans(trace, kind) : trace_kind(trace, kind);
    struct selected **slot = slot_of(selection, kind, rule);
    if (*slot)
        return *slot;
    struct selected *selected = *slot = g_new(struct selected, 1);
    *selected = (struct selected){
        spans,
        spans->name,
        is_chosen ? spans->count : 0,
        selection->has_window && rule != SELECT_TRACKS ? &selection->window : NULL,
        intervals_hull(&selection->window),
        rule == SELECT_TIME ? EDGES_CLIP : selector->edges};
    if (selected->count && kind == KIND_NVTX)
        selected->name = range_names(trace, selector->fold_names);
    if (!selected->count || rule == SELECT_TIME)
        return selected;
    if (selector->projects_nvtx && kind < GPU_KINDS)
        selected->window = NULL;
    if (selection->launch_sites && kind < GPU_KINDS)
        selected->rows = choose_launched(selection, kind);
    else if (selector->exclude_overhead && has_kind(CALL_KIND_BITS, kind))
        selected->rows = choose_undisturbed(trace, spans);
    selected->tracks = choose_tracks(selection, spans, rule);
    selected->names =
        selector->name && rule != SELECT_TRACKS ? choose_names(selection, selected) : NULL;
    return selected;
}
