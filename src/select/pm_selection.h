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

/** When the samples of each of a launch's pass groups count: indexed struct intervals. */
GArray *pm_selection_windows(const struct pm_selection *pm, const struct profiled_launch *launch);
