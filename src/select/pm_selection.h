/* Which profiled launches, metrics and moments a question is about. */
#pragma once

#include "model/profile.h"
#include "select/selection.h"

struct pm_selection {
    const struct selection *selection;
    const struct profile *profile;
    GArray *launches;   /* the chosen numbers, as size_t */
    GRegex *metric;     /* or NULL */
    bool is_absolute;   /* --time is on the trace's axis, not from each kernel's start */
    bool takes_padding; /* the samples around the kernel and those of other contexts count too */
};

/**
 * `numbers` is "0" or "0,2" and `metric` a regular expression; either may be NULL. Set
 * `is_absolute` and `takes_padding` first, and leave the rest zero.
 */
bool pm_selection_init(struct pm_selection *pm, const struct selection *selection,
                       const char *numbers, const char *metric, GError **error);
void pm_selection_deinit(struct pm_selection *pm);

static inline size_t pm_selection_number(const struct pm_selection *pm, size_t index)
{
    return g_array_index(pm->launches, size_t, index);
}

/** Whether the pattern matches a metric's name or label (strings). */
bool pm_selection_has_metric(const struct pm_selection *pm, uint32_t name, uint32_t label);

/** The counter must be one of the launch's. */
const struct pass_group *pass_of_counter(const struct profiled_launch *launch,
                                         const struct counter *counter);

/** When the kernel ran in that replay, and its context had the GPU. Indexed. */
struct intervals pm_kernel_time(const struct pass_group *pass);

/**
 * Whether, within the launch's slot, the window is exactly its kernel's span. That span has the
 * length that yet another replay measured, so such a window stands for each pm_kernel_time().
 */
bool pm_window_is_kernel(const struct selection *selection, const struct profiled_launch *launch);

/** When the samples of each of a launch's pass groups count: indexed struct intervals. */
GArray *pm_selection_windows(const struct pm_selection *pm, const struct profiled_launch *launch);
