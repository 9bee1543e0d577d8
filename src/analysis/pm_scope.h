/* Which results, metrics and moments of a Nsight Compute report a question is about. */
#pragma once

#include "analysis/selection.h"
#include "model/profile.h"

struct pm_scope {
    const struct selection *selection;
    const struct profile *profile;
    GArray *results;    /* the chosen numbers, as size_t */
    GRegex *metric;     /* or NULL */
    bool is_absolute;   /* --time is on the trace's axis, not from each kernel's start */
    bool takes_padding; /* the samples around the kernel and those of other contexts count too */
};

/**
 * `numbers` is "0" or "0,2" and `metric` a regular expression; either may be NULL. Set
 * `is_absolute` and `takes_padding` first, and leave the rest zero.
 */
bool pm_scope_init(struct pm_scope *scope, const struct selection *selection, const char *numbers,
                   const char *metric, GError **error);
void pm_scope_deinit(struct pm_scope *scope);

static inline size_t pm_scope_number(const struct pm_scope *scope, size_t index)
{
    return g_array_index(scope->results, size_t, index);
}

/** Whether the pattern matches a metric's name or label (strings). */
bool pm_scope_has_metric(const struct pm_scope *scope, uint32_t name, uint32_t label);

/** When the samples of each of a result's pass groups count: indexed struct intervals. */
GArray *pm_scope_windows(const struct pm_scope *scope, const struct profile_result *result);
