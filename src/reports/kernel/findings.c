#include "reports/kernel/findings.h"

#include "analysis/kernel/advice.h"
#include "base/kernel_names.h"
#include "reports/kernel/sentences.h"
#include "reports/pm/common.h"

#include <math.h>

/** A local estimate is of one part of the hardware, so it puts no time at stake. */
static struct cell stake_cell(const struct advice *advice, const struct kernel_group *group)
{
    if (advice->is_local || isnan(advice->speedup_pct) || group->total == NO_VALUE)
        return NULL_CELL;
    return integer_cell(llround(MIN(advice->speedup_pct, 100) / 100 * (double)group->total));
}

static void add_kernel(struct run *run, struct table *table, const struct kernel_group *group)
{
    const struct profiled_launch *launch = profiled_launch(run->trace->profile, group->typical);
    g_autoptr(GPtrArray) ranked = rank_advice(launch);
    g_autofree char *name = short_kernel_name(trace_text(run->trace, launch->name)),
                    *flag = g_strdup_printf("--result %zu", group->typical);
    for (size_t i = 0; i < ranked->len; i++) {
        const struct advice *advice = ranked->pdata[i];
        g_autofree char *heading = describe_advice(run->trace, advice, false),
                        *evidence = g_strdup_printf("%s: %s.", name, heading ?: "a warning");
        TABLE_ADD(table, stake_cell(advice, group), string_cell(run, advice->rule),
                  integer_cell(launch->track.gpu), NULL_CELL, integer_cell((int64_t)group->count),
                  integer_cell(launch->slot.start), integer_cell(launch->slot.end), text_cell(flag),
                  text_cell(evidence), string_cell(run, advice->text), integer_cell(group->total),
                  integer_cell(0));
    }
}

bool add_profilers_findings(struct run *run, size_t top, GError **error)
{
    local(pm_selection) pm = {0};
    if (!pm_begin_profile(run, &pm, error))
        return false;
    bool has_advice = false;
    for (size_t i = 0; i < pm.launches->len; i++)
        has_advice |= profiled_launch(pm.profile, pm_selection_number(&pm, i))->advice->len > 0;
    if (!has_advice)
        return fail(error, ERROR_NOT_CAPTURED, NO_RULE_RESULTS);
    struct table_spec spec = *run->query->report->table;
    spec.title = "The profiler's advice";
    spec.caption = "Ranked by its estimate of the gain, over a kernel's profiled launches. "
                   "Estimates overlap, so they do not add up.";
    spec.top = top;
    spec.order = "-at_stake_ns,-duration_ns";
    struct table *table = result_add_table(run->result, &spec);
    g_autoptr(GArray) groups = group_kernels(&pm);
    for (size_t i = 0; i < groups->len; i++)
        add_kernel(run, table, &g_array_index(groups, struct kernel_group, i));
    return true;
}
