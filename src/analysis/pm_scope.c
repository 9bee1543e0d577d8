#include "analysis/pm_scope.h"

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

static bool is_selected(const struct pm_scope *scope, const struct profile_result *result)
{
    const struct selection *selection = scope->selection;
    int64_t unused;
    return selection_has_kind(selection, KIND_KERNEL) &&
           selection_has_track(selection, KIND_KERNEL, &result->track, SCOPE_STRICT) &&
           selection_has_name(selection, trace_text(selection->trace, result->name)) &&
           (!scope->is_absolute || !selection->has_window ||
            window_take(&selection->window, EDGES_OVERLAP, result->slot, &unused));
}

bool pm_scope_init(struct pm_scope *scope, const struct selection *selection, const char *numbers,
                   const char *metric, GError **error)
{
    scope->selection = selection;
    scope->profile = trace_profile(selection->trace);
    scope->results = g_array_new(FALSE, FALSE, sizeof(size_t));
    if (metric && !(scope->metric = compile_pattern(metric, error)))
        return false;
    if (!scope->profile)
        return fail(error, ERROR_NOT_CAPTURED,
                    "PM samples were not captured: they are in Nsight Compute reports (.ncu-rep)");
    size_t count = scope->profile->results->len;
    g_autofree bool *is_named = g_new0(bool, count);
    if (numbers && !mark_numbers(numbers, is_named, count, error))
        return false;
    for (size_t number = 0; number < count; number++)
        if ((!numbers || is_named[number]) &&
            is_selected(scope, profile_result(scope->profile, number)))
            g_array_append_val(scope->results, number);
    return true;
}

void pm_scope_deinit(struct pm_scope *scope)
{
    g_clear_pointer(&scope->results, g_array_unref);
    g_clear_pointer(&scope->metric, g_regex_unref);
}

bool pm_scope_has_metric(const struct pm_scope *scope, uint32_t name, uint32_t label)
{
    const struct trace *trace = scope->selection->trace;
    return !scope->metric || g_regex_match(scope->metric, trace_text(trace, name), 0, NULL) ||
           (label && g_regex_match(scope->metric, trace_text(trace, label), 0, NULL));
}

static int64_t from_kernel_start(struct time_bound bound, const struct profile_result *result,
                                 int64_t if_absent)
{
    return bound.ns == NO_VALUE ? if_absent : result->start + CLAMP(bound.ns, -MAX_TIME, MAX_TIME);
}

static void add_asked_time(const struct pm_scope *scope, const struct profile_result *result,
                           const struct pass_group *pass, struct intervals *asked)
{
    const struct selection *selection = scope->selection;
    const GArray *times = selection->choice->times;
    /* The last sample may have no length, and must still lie inside. */
    struct interval slot = {result->slot.start, result->slot.end + 1},
                    usual = scope->takes_padding ? slot : pass->run;
    if (scope->is_absolute && selection->has_window) {
        intervals_include(asked, &selection->window);
        return;
    }
    if (!times->len)
        intervals_add(asked, usual);
    for (size_t i = 0; i < times->len; i++) {
        const struct time_range *range = &g_array_index(times, struct time_range, i);
        struct interval given = {from_kernel_start(range->start, result, usual.start),
                                 from_kernel_start(range->end, result, usual.end)};
        intervals_add(asked, interval_clip(given, slot));
    }
    intervals_finish(asked);
}

static struct intervals find_window(const struct pm_scope *scope,
                                    const struct profile_result *result,
                                    const struct pass_group *pass)
{
    local(intervals) asked = {0};
    local(intervals) own = {0};
    add_asked_time(scope, result, pass, &asked);
    if (!pass->own_time || scope->takes_padding)
        return intervals_union(&asked, &own);
    for (size_t i = 0; i < pass->own_time->len; i++)
        intervals_add(&own, g_array_index(pass->own_time, struct interval, i));
    intervals_finish(&own);
    return intervals_intersection(&asked, &own);
}

GArray *pm_scope_windows(const struct pm_scope *scope, const struct profile_result *result)
{
    GArray *windows = g_array_new(FALSE, FALSE, sizeof(struct intervals));
    g_array_set_clear_func(windows, (GDestroyNotify)intervals_deinit);
    for (size_t i = 0; i < result->passes->len; i++) {
        struct intervals window = find_window(scope, result, result_pass(result, i));
        intervals_index(&window);
        g_array_append_val(windows, window);
    }
    return windows;
}
