#include "select/pm_selection.h"

#include "base/units.h"

const struct pass_group *pass_of_counter(const struct profiled_launch *launch,
                                         const struct counter *counter)
{
    size_t index = 0;
    while (launch_metric(launch, index)->counter != counter)
        index++;
    return launch_pass(launch, launch_metric(launch, index)->pass);
}

static bool mark_numbers(const char *numbers, bool *is_named, size_t count, GError **error)
{
    g_auto(GStrv) words = g_strsplit(*numbers ? numbers : ",", ",", -1);
    for (char **word = words; *word; word++) {
        int64_t number;
        if (!parse_integer(*word, 0, INT64_MAX, &number, error)) {
            g_prefix_error(error, "--result: ");
            return false;
        }
        if ((uint64_t)number >= count)
            return fail(error, ERROR_INPUT,
                        "there is no result %s; the report has %zu, numbered from 0", *word, count);
        is_named[number] = true;
    }
    return true;
}

static bool is_selected(const struct pm_selection *pm, const struct profiled_launch *launch)
{
    const struct selection *selection = pm->selection;
    int64_t unused;
    return selection_has_kind(selection, KIND_KERNEL) &&
           selection_has_track(selection, KIND_KERNEL, &launch->track, SELECT_STRICT) &&
           selection_has_name(selection, trace_text(selection->trace, launch->name)) &&
           (!pm->is_absolute || !selection->has_window ||
            window_take(&selection->window, EDGES_OVERLAP, launch->slot, &unused));
}

bool pm_selection_init(struct pm_selection *pm, const struct selection *selection,
                       const char *numbers, const char *metric, GError **error)
{
    pm->selection = selection;
    pm->profile = selection->trace->profile;
    pm->launches = g_array_new(FALSE, FALSE, sizeof(size_t));
    if (metric && !(pm->metric = compile_pattern(metric, error)))
        return false;
    if (!pm->profile)
        return fail(error, ERROR_NOT_CAPTURED, "PM samples were not captured: %s",
                    trace_advice(selection->trace, TOPIC_PM_SAMPLES));
    size_t count = pm->profile->launches->len;
    g_autofree bool *is_named = g_new0(bool, count);
    if (numbers && !mark_numbers(numbers, is_named, count, error))
        return false;
    for (size_t number = 0; number < count; number++)
        if ((!numbers || is_named[number]) && is_selected(pm, profiled_launch(pm->profile, number)))
            g_array_append_val(pm->launches, number);
    return true;
}

void pm_selection_deinit(struct pm_selection *pm)
{
    g_clear_pointer(&pm->launches, g_array_unref);
    g_clear_pointer(&pm->metric, g_regex_unref);
}

bool pm_selection_has_metric(const struct pm_selection *pm, uint32_t name, uint32_t label)
{
    const struct trace *trace = pm->selection->trace;
    return !pm->metric || g_regex_match(pm->metric, trace_text(trace, name), 0, NULL) ||
           (label && g_regex_match(pm->metric, trace_text(trace, label), 0, NULL));
}

static int64_t from_kernel_start(struct time_bound bound, const struct profiled_launch *launch,
                                 int64_t if_absent)
{
    return bound.ns == NO_VALUE ? if_absent : launch->start + CLAMP(bound.ns, -MAX_TIME, MAX_TIME);
}

bool pm_window_is_kernel(const struct selection *selection, const struct profiled_launch *launch)
{
    struct interval span = launch_span(launch);
    int64_t length = interval_length(span);
    return selection->has_window && length &&
           intervals_covered(&selection->window, span) == length &&
           intervals_covered(&selection->window, launch->slot) == length;
}

static void add_asked_time(const struct pm_selection *pm, const struct profiled_launch *launch,
                           const struct pass_group *pass, struct intervals *asked)
{
    const struct selection *selection = pm->selection;
    const GArray *times = selection->selector->times;
    /* The last sample may have no length, and must still lie inside. */
    struct interval slot = {launch->slot.start, launch->slot.end + 1},
                    usual = pm->takes_padding ? slot : pass->run;
    if (pm->is_absolute && selection->has_window) {
        if (!pm->takes_padding && pm_window_is_kernel(selection, launch))
            intervals_add(asked, pass->run);
        else
            intervals_include(asked, &selection->window);
        return;
    }
    if (!times->len)
        intervals_add(asked, usual);
    for (size_t i = 0; i < times->len; i++) {
        const struct time_range *range = &g_array_index(times, struct time_range, i);
        struct interval given = {from_kernel_start(range->start, launch, usual.start),
                                 from_kernel_start(range->end, launch, usual.end)};
        intervals_add(asked, interval_clip(given, slot));
    }
    intervals_finish(asked);
}

/** An indexed copy of `time`, cut to `own_time` unless that is NULL. */
static struct intervals within_own_time(const struct intervals *time, const GArray *own_time)
{
    local(intervals) own = {0};
    for (size_t i = 0; own_time && i < own_time->len; i++)
        intervals_add(&own, g_array_index(own_time, struct interval, i));
    intervals_finish(&own);
    struct intervals kept =
        own_time ? intervals_intersection(time, &own) : intervals_union(time, &own);
    intervals_index(&kept);
    return kept;
}

struct intervals pm_kernel_time(const struct pass_group *pass)
{
    local(intervals) run = {0};
    intervals_add(&run, pass->run);
    return within_own_time(&run, pass->own_time);
}

GArray *pm_selection_windows(const struct pm_selection *pm, const struct profiled_launch *launch)
{
    GArray *windows = g_array_new(FALSE, FALSE, sizeof(struct intervals));
    g_array_set_clear_func(windows, (GDestroyNotify)intervals_deinit);
    for (size_t i = 0; i < launch->passes->len; i++) {
        const struct pass_group *pass = launch_pass(launch, i);
        local(intervals) asked = {0};
        add_asked_time(pm, launch, pass, &asked);
        struct intervals window =
            within_own_time(&asked, pm->takes_padding ? NULL : pass->own_time);
        g_array_append_val(windows, window);
    }
    return windows;
}
