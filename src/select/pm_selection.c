#include "select/pm_selection.h"

#include "base/units.h"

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

static void add_asked_time(const struct pm_selection *pm, const struct profiled_launch *launch,
                           const struct pass_group *pass, struct intervals *asked)
{
    const struct selection *selection = pm->selection;
    const GArray *times = selection->selector->times;
    /* The last sample may have no length, and must still lie inside. */
    struct interval slot = {launch->slot.start, launch->slot.end + 1},
                    usual = pm->takes_padding ? slot : pass->run;
    if (pm->is_absolute && selection->has_window) {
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

static struct intervals find_window(const struct pm_selection *pm,
                                    const struct profiled_launch *launch,
                                    const struct pass_group *pass)
{
    local(intervals) asked = {0};
    local(intervals) own = {0};
    add_asked_time(pm, launch, pass, &asked);
    if (!pass->own_time || pm->takes_padding)
        return intervals_union(&asked, &own);
    for (size_t i = 0; i < pass->own_time->len; i++)
        intervals_add(&own, g_array_index(pass->own_time, struct interval, i));
    intervals_finish(&own);
    return intervals_intersection(&asked, &own);
}

GArray *pm_selection_windows(const struct pm_selection *pm, const struct profiled_launch *launch)
{
    GArray *windows = g_array_new(FALSE, FALSE, sizeof(struct intervals));
    g_array_set_clear_func(windows, (GDestroyNotify)intervals_deinit);
    for (size_t i = 0; i < launch->passes->len; i++) {
        struct intervals window = find_window(pm, launch, launch_pass(launch, i));
        intervals_index(&window);
        g_array_append_val(windows, window);
    }
    return windows;
}
