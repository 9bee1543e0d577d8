/* Creates a selection: checks its kinds, and resolves its window and its ranges. */
#include "select/selection.h"

#include "base/suggest.h"
#include "base/units.h"
#include "model/decompression.h"
#include "model/ranges.h"

#include <string.h>

#define ANY_TIME ((struct interval){-MAX_TIME, MAX_TIME})

static bool check_kind(const struct trace *trace, const char *name, GError **error)
{
    local(suggestion) near = {name};
    suggestion_offer(&near, "gpu");
    for (size_t kind = 0; kind < trace->kinds->len; kind++)
        suggestion_offer(&near, trace_kind(trace, kind)->about.name);
    bool is_known = strcmp(name, "gpu") == 0 || strcmp(name, DECOMPRESSION_KIND) == 0;
    for (size_t kind = 0; kind < trace->kinds->len; kind++)
        is_known |= strcmp(name, trace_kind(trace, kind)->about.name) == 0;
    return is_known || fail(error, ERROR_USAGE, "there is no kind '%s'; %s", name,
                            suggestion_phrase(&near, "`nspan info` lists the file's kinds"));
}

bool selector_check(const struct selector *selector, const struct trace *trace, GError **error)
{
    for (size_t i = 0; i < selector->kinds->len; i++)
        if (!check_kind(trace, selector->kinds->pdata[i], error))
            return false;
    for (size_t i = 0; i < selector->tracks->len; i++)
        if (!check_kind(trace, g_array_index(selector->tracks, struct track_pattern, i).kind,
                        error))
            return false;
    g_autoptr(GArray) ranks = selector_named_ranks(selector);
    if (ranks->len && trace->rank == NO_VALUE)
        return fail(error, ERROR_USAGE,
                    "a rank is one of several captures, and only one was given; --pid chooses "
                    "among its processes");
    return !selector->projects_nvtx || !selector->launched_in->len ||
           fail(error, ERROR_USAGE, "give --filter-nvtx or --launched-in, not both");
}

int64_t selector_longest_time(const struct selector *selector, struct interval capture)
{
    int64_t longest = 0;
    for (size_t i = 0; i < selector->times->len; i++) {
        struct interval given = time_range_resolve(
            &g_array_index(selector->times, struct time_range, i), capture.start, capture);
        longest = MAX(longest, interval_length(interval_clip(given, capture)));
    }
    return longest;
}

/** A table that nspan does not know widens the capture only for those who ask for it by name. */
static struct interval chosen_extent(const struct selector *selector, const struct trace *trace)
{
    struct interval extent = trace_extent(trace);
    bool names_kinds = selector->kinds->len || selector->tracks->len;
    for (size_t kind = BUILTIN_KINDS; names_kinds && kind < trace->kinds->len; kind++)
        if (trace_kind(trace, kind)->census.count && selector_lists_kind(selector, trace, kind))
            extent = trace_extend(trace, extent, trace_kind(trace, kind)->census.bounds);
    return extent;
}

bool selector_passes_spans(const struct selector *selector, const struct trace *trace)
{
    for (size_t i = 0; i < selector->times->len; i++) {
        struct interval spans = chosen_extent(selector, trace),
                        given = time_range_resolve(
                            &g_array_index(selector->times, struct time_range, i),
                            trace_extent(trace).start, ANY_TIME);
        if (given.start < spans.start || given.end > spans.end)
            return true;
    }
    return false;
}

/** What --time may choose from: the spans, and the samples of metrics before and after them. */
static struct interval choosable_time(const struct selector *selector, const struct trace *trace)
{
    struct interval limits = chosen_extent(selector, trace);
    if (!interval_length(limits) || !selector_passes_spans(selector, trace))
        return limits;
    const GPtrArray *counters = trace_counters(trace);
    for (size_t i = 0; i < counters->len; i++) {
        const struct counter *counter = counters->pdata[i];
        if (counter->source != COUNTER_PM)
            limits = trace_extend(
                trace, limits,
                (struct interval){counter->time[0], counter->time[counter->count - 1]});
    }
    return limits;
}

static bool resolve_times(struct selection *selection, GError **error)
{
    int64_t origin = trace_extent(selection->trace).start;
    struct interval capture = choosable_time(selection->selector, selection->trace);
    /* A file of counters or samples alone has no spans to clamp to. */
    struct interval limits = interval_length(capture) ? capture : ANY_TIME;
    const GArray *times = selection->selector->times;
    bool was_clamped = false;
    for (size_t i = 0; i < times->len; i++) {
        const struct time_range *range = &g_array_index(times, struct time_range, i);
        struct interval given = time_range_resolve(range, origin, limits);
        /* A mark can lie at the very end, where a half-open window would lose it. */
        selection->window.has_last_instant |=
            given.start < limits.end && (given.end > limits.end || range->end.ns == NO_VALUE);
        was_clamped |= given.start < limits.start || given.end > limits.end;
        intervals_add(&selection->window, interval_clip(given, limits));
        if (!selection->note)
            selection->note = time_range_explain_end(range, origin);
    }
    intervals_finish(&selection->window);
    struct label extent = typed_window(capture.start, capture.end);
    if (!selection->window.count) {
        g_autofree char *cause =
            time_range_explain_empty((struct time_range *)times->data, capture);
        return fail(error, ERROR_INPUT, "the window is empty: %s", cause);
    }
    g_autofree char *earlier = was_clamped ? selection->note : NULL;
    if (was_clamped)
        selection->note = g_strdup_printf("the window was clamped to the capture, %s%s%s",
                                          extent.text, earlier ? "; " : "", earlier ?: "");
    return true;
}

static GArray *find_all_ranges(struct selection *selection, const GPtrArray *texts, GError **error)
{
    g_autoptr(GArray) all = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    for (size_t i = 0; i < texts->len; i++) {
        g_autoptr(GArray) rows =
            find_ranges(selection->trace, texts->pdata[i], selection->selector->fold_names, error);
        if (!rows)
            return NULL;
        g_array_append_vals(all, rows->data, selection->selector->projects_nvtx ? 1 : rows->len);
    }
    return g_steal_pointer(&all);
}

/** Narrows the window to the ranges in `found`, which it frees; NULL means that an error is set. */
static bool narrow_to_ranges(struct selection *selection, GArray *found, GError **error)
{
    g_autoptr(GArray) rows = found;
    struct interval capture = trace_extent(selection->trace);
    if (!rows)
        return false;
    const struct spans *ranges = trace_spans(selection->trace, KIND_NVTX);
    local(intervals) instances = {0};
    for (size_t i = 0; i < rows->len; i++) {
        struct interval range = span_interval(ranges, g_array_index(rows, uint32_t, i));
        if (range.start < capture.start && !selection->note)
            selection->note =
                g_strdup("the window was clamped to the capture, as the range starts before it");
        intervals_add(&instances, interval_clip(range, capture));
    }
    intervals_finish(&instances);
    bool has_times = selection->window.count > 0;
    struct intervals window =
        intervals_intersection(&instances, has_times ? &selection->window : &instances);
    intervals_deinit(&selection->window);
    selection->window = window;
    return window.count ||
           fail(error, ERROR_INPUT, "the window is empty: %s",
                has_times ? "no instance of the range overlaps what the other flags chose"
                          : "the range has no length within the capture");
}

static bool resolve_launch_sites(struct selection *selection, GError **error)
{
    g_autoptr(GArray) rows =
        find_all_ranges(selection, selector_launchers(selection->selector), error);
    if (!rows)
        return false;
    const struct spans *ranges = trace_spans(selection->trace, KIND_NVTX);
    sort_rows((uint32_t *)rows->data, rows->len, ranges->start, ranges->end);
    selection->launch_sites = g_array_new(FALSE, FALSE, sizeof(struct launch_site));
    for (size_t i = 0; i < rows->len; i++) {
        uint32_t row = g_array_index(rows, uint32_t, i);
        const struct track *track = span_track(selection->trace, ranges, row);
        struct launch_site site = {track->pid, track->tid, span_interval(ranges, row)};
        g_array_append_val(selection->launch_sites, site);
    }
    return true;
}

static bool resolve(struct selection *selection, bool leaves_times, GError **error)
{
    const struct selector *selector = selection->selector;
    const struct trace *trace = selection->trace;
    if (!selector_check(selector, trace, error) ||
        (selector->times->len && !leaves_times && !resolve_times(selection, error)) ||
        (selector->nvtx->len &&
         !narrow_to_ranges(selection, find_all_ranges(selection, selector->nvtx, error), error)) ||
        (selector->nvtx_patterns->len &&
         !narrow_to_ranges(selection,
                           find_matching_ranges(selection->trace, selector->nvtx_patterns, error),
                           error)) ||
        (selector_launchers(selector)->len && !resolve_launch_sites(selection, error)))
        return false;
    if ((selection->has_window = selection->window.count > 0))
        intervals_index(&selection->window);
    return true;
}

struct selection *selection_create(struct trace *trace, const struct selector *selector,
                                   bool leaves_times, GError **error)
{
    owned(selection) selection = g_new(struct selection, 1);
    *selection = (struct selection){trace, selector};
    if (resolve(selection, leaves_times, error))
        return g_steal_pointer(&selection);
    if (error && (*error)->code == ERROR_INPUT)
        g_prefix_error(error, "%s: ", trace->path);
    return NULL;
}

void selection_destroy(struct selection *selection)
{
    if (!selection)
        return;
    g_clear_pointer(&selection->selected, g_ptr_array_unref);
    g_datalist_clear(&selection->derived);
    g_clear_pointer(&selection->launch_sites, g_array_unref);
    intervals_deinit(&selection->window);
    g_free(selection->note);
    g_free(selection);
}

const struct intervals *selection_window(struct selection *selection)
{
    if (!selection->window.before) {
        intervals_add(&selection->window, chosen_extent(selection->selector, selection->trace));
        intervals_index(&selection->window);
    }
    return &selection->window;
}
