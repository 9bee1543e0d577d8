#include "reports/diff/profiled.h"

#include "analysis/kernel/bound.h"
#include "analysis/kernel/groups.h"
#include "analysis/kernel/stall_reasons.h"

#include <inttypes.h>
#include <math.h>

static const struct table_spec profiled_table = {"profiled", NULL, NULL,
                                                 (const struct column[]){{"result", COLUMN_ID},
                                                                         {"name", COLUMN_TEXT},
                                                                         {"geometry", COLUMN_TEXT},
                                                                         {"bound", COLUMN_TEXT},
                                                                         {"key", COLUMN_TEXT},
                                                                         {"label", COLUMN_TEXT},
                                                                         {"unit", COLUMN_TEXT},
                                                                         {"value", COLUMN_REAL},
                                                                         {0}}};

/** `cells` has those of the kernel. */
static void add_figure(struct table *table, struct cell *cells, struct figure_description about,
                       double value)
{
    cells[4] = text_cell(about.key);
    cells[5] = text_cell(about.label);
    cells[6] = name_cell(about.unit);
    cells[7] = real_cell(value);
    table_add(table, cells);
}

static void add_kernel(struct run *run, struct table *table, size_t number)
{
    struct trace *trace = run->trace;
    const struct profiled_launch *launch = profiled_launch(trace->profile, number);
    g_autofree char *geometry = g_strdup_printf(
        "%" PRId64 " %" PRId64 " %" PRId64 " %" PRId64 " %" PRId64 " %" PRId64, launch->grid[0],
        launch->grid[1], launch->grid[2], launch->block[0], launch->block[1], launch->block[2]);
    struct cell cells[8] = {integer_cell((int64_t)number), string_cell(run, launch->name),
                            text_cell(geometry),
                            text_cell(bound_names[judge_kernel(trace, launch).bound])};
    for (enum figure figure = 0; figure < FIGURES; figure++)
        add_figure(table, cells, figures[figure], launch_figure(trace, launch, figure));
    g_autoptr(GArray) stalls = stall_shares(trace, launch);
    for (size_t i = 0; i < stalls->len; i++) {
        const struct stall_share *share = &g_array_index(stalls, struct stall_share, i);
        g_autofree char *key = g_strconcat(STALL_KEY, share->reason, NULL),
                        *label = g_strconcat("Stall: ", share->reason, NULL);
        add_figure(table, cells, (struct figure_description){key, label, "%"}, share->percent);
    }
    g_auto(GStrv) metrics = g_strsplit(query_argument(run->query, "metric") ?: "", "\n", -1);
    for (char **metric = metrics; *metric; metric++) {
        g_autofree char *unit = shown_unit(*metric);
        if (!isnan(launch_metric_value(trace, launch, *metric)))
            add_figure(table, cells, (struct figure_description){*metric, *metric, unit},
                       launch_metric_value(trace, launch, *metric));
    }
}

void add_profiled(struct run *run)
{
    struct table *table = result_add_table(run->result, &profiled_table);
    local(pm_selection) pm = {.is_absolute = true};
    if (!run->trace->profile || !pm_selection_init(&pm, run->selection, NULL, NULL, NULL))
        return;
    g_autoptr(GArray) groups = group_kernels(&pm);
    for (size_t i = 0; i < groups->len; i++)
        add_kernel(run, table, g_array_index(groups, struct kernel_group, i).typical);
}
