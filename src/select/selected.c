/* Which spans a selection passes. */
#include "select/selection.h"

#include "model/launches.h"
#include "model/ranges.h"

#include <string.h>

static bool names_kind(const struct trace *trace, const char *name, size_t kind)
{
    return strcmp(name, trace_kind(trace, kind)->about.name) == 0 ||
           (kind < GPU_KINDS && strcmp(name, "gpu") == 0);
}

static bool is_listed_kind(const struct selection *selection, size_t kind)
{
    const struct selector *selector = selection->selector;
    bool by_kind = !selector->kinds->len, by_track = !selector->tracks->len;
    for (size_t i = 0; i < selector->kinds->len; i++)
        by_kind |= names_kind(selection->trace, selector->kinds->pdata[i], kind);
    for (size_t i = 0; i < selector->tracks->len; i++)
        by_track |= names_kind(selection->trace,
                               g_array_index(selector->tracks, struct track_pattern, i).kind, kind);
    return by_kind && by_track;
}

bool selection_has_kind(const struct selection *selection, size_t kind)
{
    return is_listed_kind(selection, kind) &&
           (!selection->selector->launched_in->len || kind < GPU_KINDS);
}

static bool has_number(const struct selection *selection, enum track_number which, int64_t number,
                       enum select_rule rule)
{
    const GArray *list = selection->selector->numbers[which];
    bool is_listed = !list->len || (number == NO_VALUE && rule != SELECT_STRICT);
    for (size_t i = 0; i < list->len; i++)
        is_listed |= g_array_index(list, int64_t, i) == number;
    return is_listed;
}

bool selection_has_track(const struct selection *selection, size_t kind, const struct track *track,
                         enum select_rule rule)
{
    const int64_t numbers[TRACK_NUMBERS] = {track->pid, track->tid, track->gpu, track->context,
                                            track->stream};
    for (size_t which = 0; which < TRACK_NUMBERS; which++)
        if (!has_number(selection, which, numbers[which], rule))
            return false;
    const GArray *patterns = selection->selector->tracks;
    for (size_t i = 0; i < patterns->len; i++) {
        const struct track_pattern *pattern = &g_array_index(patterns, struct track_pattern, i);
        bool matches = names_kind(selection->trace, pattern->kind, kind);
        for (size_t which = 0; which < TRACK_NUMBERS; which++)
            matches &=
                pattern->number[which] == NO_VALUE || pattern->number[which] == numbers[which];
        if (matches)
            return true;
    }
    return !patterns->len || rule == SELECT_TRACKS;
}

/** Whether some --track, of whatever kind, leaves room for these numbers. */
static bool fits_some_pattern(const struct selection *selection, enum track_number which,
                              int64_t number)
{
    const GArray *patterns = selection->selector->tracks;
    bool is_named = false;
    for (size_t i = 0; i < patterns->len; i++) {
        int64_t wanted = g_array_index(patterns, struct track_pattern, i).number[which];
        if (wanted != NO_VALUE && wanted == number)
            return true;
        is_named |= wanted != NO_VALUE;
    }
    return !is_named || number == NO_VALUE;
}

static bool has_owner(const struct selection *selection, enum track_number which, int64_t number)
{
    return has_number(selection, which, number, SELECT_LENIENT) &&
           fits_some_pattern(selection, which, number);
}

bool selection_has_thread(const struct selection *selection, int64_t pid, int64_t tid)
{
    return has_owner(selection, BY_PID, pid) && has_owner(selection, BY_TID, tid);
}

bool selection_has_gpu(const struct selection *selection, int64_t gpu)
{
    return has_owner(selection, BY_GPU, gpu);
}

bool selection_has_name(const struct selection *selection, const char *name)
{
    return !selection->selector->name || g_regex_match(selection->selector->name, name, 0, NULL);
}

bool selection_has_moment(const struct selection *selection, int64_t time)
{
    return !selection->has_window || intervals_contain(&selection->window, time);
}

bool window_take(const struct intervals *window, enum edges edges, struct interval span,
                 int64_t *duration)
{
    int64_t length = span.end - span.start;
    int64_t covered = window->count == 1 ? interval_length(interval_clip(window->items[0], span))
                                         : intervals_covered(window, span);
    *duration = edges == EDGES_CLIP ? covered : length;
    if (!length)
        return intervals_contain(window, span.start);
    return edges == EDGES_INSIDE ? covered == length : covered > 0;
}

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

/** The instances of --launched-in on one thread, without those that lie inside another. */
struct launch_sites {
    GArray *start, *end;
};

static uint8_t *choose_launched(const struct selection *selection, const struct spans *work)
{
    struct trace *trace = selection->trace;
    const uint32_t *launches = launches_of(trace, work->kind);
    const struct spans *ranges = trace_spans(trace, KIND_NVTX, 0),
                       *calls = trace_spans(trace, KIND_API, 0);
    GArray *instances = selection->launch_ranges;
    sort_rows((uint32_t *)instances->data, instances->len, ranges->start, ranges->end);
    local(keys) threads = {selection->selector->any_thread ? 1 : 2, sizeof(struct launch_sites)};
    g_autoptr(GPtrArray) arrays = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    for (size_t i = 0; i < instances->len; i++) {
        uint32_t row = g_array_index(instances, uint32_t, i);
        const struct track *track = span_track(trace, ranges, row);
        struct launch_sites *sites = keys_at(&threads, KEY(track->pid, track->tid));
        if (!sites->start) {
            g_ptr_array_add(arrays, sites->start = g_array_new(FALSE, FALSE, sizeof(int64_t)));
            g_ptr_array_add(arrays, sites->end = g_array_new(FALSE, FALSE, sizeof(int64_t)));
        } else if (ranges->end[row] <= g_array_index(sites->end, int64_t, sites->end->len - 1)) {
            continue;
        }
        g_array_append_val(sites->start, ranges->start[row]);
        g_array_append_val(sites->end, ranges->end[row]);
    }

    uint8_t *passes = g_new0(uint8_t, work->count);
    for (size_t row = 0; row < work->count; row++) {
        uint32_t call = launches[row];
        const struct track *track = call == NO_ROW ? NULL : span_track(trace, calls, call);
        const struct launch_sites *sites =
            track ? keys_lookup(&threads, KEY(track->pid, track->tid)) : NULL;
        size_t begun = sites ? count_below((int64_t *)sites->start->data, sites->start->len,
                                           calls->start[call] + 1)
                             : 0;
        passes[row] = begun && g_array_index(sites->end, int64_t, begun - 1) >= calls->end[call];
        int64_t duration;
        if (call == NO_ROW && selection->selector->projects_nvtx)
            passes[row] = window_take(&selection->window, selection->selector->edges,
                                      span_interval(work, row), &duration);
    }
    return passes;
}

static bool is_call(size_t kind)
{
    const uint64_t calls = BIT(KIND_API) | BIT(KIND_OSRT) | BIT(KIND_MPI) | BIT(KIND_CUBLAS) |
                           BIT(KIND_CUDNN) | BIT(KIND_SYSCALL) | BIT(KIND_DX12) | BIT(KIND_VULKAN) |
                           BIT(KIND_OPENGL) | BIT(KIND_NVVIDEO) | BIT(KIND_NVMEDIA);
    return kind < BUILTIN_KINDS && calls & BIT(kind);
}

struct intervals overhead_time(struct trace *trace)
{
    const struct spans *overhead = trace_spans(trace, KIND_OVERHEAD, 0);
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

void selection_want(struct selection *selection, uint64_t kinds, uint64_t attributes)
{
    for (size_t kind = 0; kind < BUILTIN_KINDS; kind++)
        if (kinds & BIT(kind) && is_listed_kind(selection, kind))
            trace_want(selection->trace, kind, attributes);
    if (selection->launch_ranges && kinds & GPU_KIND_BITS)
        launches_want(selection->trace, kinds);
}

const struct selected *select_spans(struct selection *selection, size_t kind, uint64_t attributes,
                                    enum select_rule rule)
{
    struct trace *trace = selection->trace;
    const struct selector *selector = selection->selector;
    bool is_chosen =
        rule >= SELECT_TIME || (rule == SELECT_LENIENT ? is_listed_kind(selection, kind)
                                                       : selection_has_kind(selection, kind));
    const struct spans *spans =
        is_chosen ? trace_spans(trace, kind, attributes) : trace_kind(trace, kind);
    struct selected **slot = &selection->selected[kind * SELECT_RULES + rule];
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
    if (selection->launch_ranges && kind < GPU_KINDS)
        selected->rows = choose_launched(selection, spans);
    else if (selector->exclude_overhead && is_call(kind))
        selected->rows = choose_undisturbed(trace, spans);
    selected->tracks = choose_tracks(selection, spans, rule);
    selected->names =
        selector->name && rule != SELECT_TRACKS ? choose_names(selection, selected) : NULL;
    return selected;
}
