#include "select/selected.h"

#include "model/decompression.h"
#include "model/ranges.h"
#include "select/launched.h"
#include "select/overhead.h"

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
                              enum select_rule rule, bool yields_to_ranges)
{
    g_autofree uint8_t *passes = g_new0(uint8_t, selection->trace->tracks.count);
    bool passes_all = true;
    for (size_t i = 0; i < spans->tracks->len; i++) {
        uint32_t track = g_array_index(spans->tracks, uint32_t, i);
        const struct track *place = trace_track(selection->trace, track);
        passes[track] =
            selection_has_track(selection, spans->kind, place, rule) &&
            !(yields_to_ranges && selection_has_track(selection, KIND_NVTX, place, rule));
        passes_all &= passes[track];
    }
    return passes_all ? NULL : g_steal_pointer(&passes);
}

static uint8_t *choose_names(const struct selection *selection, const struct selected *selected,
                             bool only_decompressions)
{
    size_t strings = strings_count(selection->trace->strings);
    uint8_t *passes = g_new0(uint8_t, strings);
    g_autofree bool *is_tested = g_new0(bool, strings);
    for (size_t row = 0; row < selected->count; row++) {
        uint32_t name = selected->spans->name[row];
        if (!is_tested[name]) {
            is_tested[name] = true;
            const char *text = trace_text(selection->trace, selected->name[row]);
            passes[name] = selection_has_name(selection, text) &&
                           (!only_decompressions || g_str_equal(text, DECOMPRESSION_NAME));
        }
    }
    return passes;
}

static uint8_t *choose_undisturbed(struct trace *trace, const struct spans *calls)
{
    local(intervals) disturbed = profiler_time(trace);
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

/** Each kind has a slot for each rule, and one more that select_mpi_calls() uses. */
static struct selected **slot_of(struct selection *selection, size_t kind, size_t rule)
{
    if (!selection->selected) {
        selection->selected = g_ptr_array_new_with_free_func(selected_destroy);
        g_ptr_array_set_size(selection->selected,
                             (int)selection->trace->kinds->len * (SELECT_RULES + 1));
    }
    return (struct selected **)&selection->selected->pdata[kind * (SELECT_RULES + 1) + rule];
}

static const struct selected *select_into(struct selected **slot, struct selection *selection,
                                          size_t kind, enum select_rule rule, bool yields_to_ranges)
{
    struct trace *trace = selection->trace;
    const struct selector *selector = selection->selector;
    bool is_chosen =
        rule >= SELECT_TIME || (rule == SELECT_LENIENT ? selection_lists_kind(selection, kind)
                                                       : selection_has_kind(selection, kind));
    const struct spans *spans = is_chosen ? trace_spans(trace, kind) : trace_kind(trace, kind);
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
    selected->tracks = choose_tracks(selection, spans, rule, yields_to_ranges);
    bool only_decompressions = selection_wants_only_decompressions(selection, kind);
    if (rule != SELECT_TRACKS && (selector->name || only_decompressions))
        selected->names = choose_names(selection, selected, only_decompressions);
    return selected;
}

const struct selected *select_spans(struct selection *selection, size_t kind, enum select_rule rule)
{
    return select_into(slot_of(selection, kind, rule), selection, kind, rule,
                       trace_kind(selection->trace, kind)->repeats_ranges &&
                           selection_lists_kind(selection, KIND_NVTX));
}

const struct selected *select_mpi_calls(struct selection *selection)
{
    return select_into(slot_of(selection, KIND_MPI, SELECT_RULES), selection, KIND_MPI,
                       SELECT_STRICT, false);
}
