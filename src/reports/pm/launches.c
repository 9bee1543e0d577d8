#include "reports/pm/launches.h"

#include "base/text.h"
#include "reports/kernel/kernel.h"
#include "reports/pm/notes.h"
#include "reports/pm/samples.h"

#include <inttypes.h>

enum { RESULTS, METRICS };

static const struct table_spec pm_list_tables[] = {
    [RESULTS] = {"results", "Profiled launches", NULL,
                 (const struct column[]){{"result", COLUMN_ID, "From 0, for --result"},
                                         {"duration_ns", COLUMN_DURATION, "gpu__time_duration.sum"},
                                         {"gpu", COLUMN_ID},
                                         {"device", COLUMN_TEXT},
                                         {"grid", COLUMN_TEXT, .flags = UNCUT},
                                         {"block", COLUMN_TEXT, .flags = UNCUT},
                                         {"sampled_metrics", COLUMN_COUNT},
                                         {"pass_groups", COLUMN_COUNT, .flags = MACHINES_ONLY},
                                         {"start_ns", COLUMN_TIME,
                                          "On the axis on which the launches lie end to end",
                                          .flags = MACHINES_ONLY},
                                         {"name", COLUMN_TEXT},
                                         {0}}},
    [METRICS] = {"metrics", "Sampled metrics",
                 "Each pass group is a separate replay of the kernel. The counts include the "
                 "samples before and after it.",
                 (const struct column[]){
                     {"result", COLUMN_ID},
                     {"group", COLUMN_TEXT, "Of the timeline's rows", .flags = MACHINES_ONLY},
                     {"label", COLUMN_TEXT},
                     {"unit", COLUMN_TEXT, "Inferred from the name", .flags = UNCUT},
                     {"pass_group", COLUMN_ID},
                     {"interval_ns", COLUMN_DURATION, "As stated, or else the median"},
                     {"interval_cycles", COLUMN_COUNT, "If it was set in cycles",
                      .flags = OPTIONAL},
                     {"samples", COLUMN_COUNT},
                     {"aligned_by", COLUMN_TEXT, "workload, context, activity or nothing",
                      .flags = MACHINES_ONLY},
                     {"metric", COLUMN_TEXT, "Its stored name"},
                     {0}},
                 TABLE_QUIET},
    {0},
};

static const struct table_spec pm_raw_table = {
    NULL,
    "Scalar metrics",
    NULL,
    (const struct column[]){
        {"result", COLUMN_ID},
        {"metric", COLUMN_TEXT},
        {"unit", COLUMN_TEXT, "Inferred from the name; values are not scaled", .flags = UNCUT},
        {"value", COLUMN_ANY},
        {"label", COLUMN_TEXT, "If a section shows it in its first table", .flags = OPTIONAL},
        {"section", COLUMN_TEXT, .flags = MACHINES_ONLY},
        {0}},
    0,
    "result,metric"};

static const struct table_spec pm_instance_table = {
    NULL, "Values by instance", NULL,
    (const struct column[]){
        {"result", COLUMN_ID},
        {"metric", COLUMN_TEXT},
        {"instance", COLUMN_TEXT, "An opcode, an instruction's address, a block's size, ..."},
        {"value", COLUMN_REAL},
        {0}}};

static char *describe_extent(const int64_t *extent)
{
    return extent[0] == NO_VALUE ? NULL
                                 : g_strdup_printf("%" PRId64 "x%" PRId64 "x%" PRId64, extent[0],
                                                   MAX(extent[1], 1), MAX(extent[2], 1));
}

static void add_results(struct run *run, const struct pm_selection *pm, unsigned flags)
{
    struct table *table = result_add_table(run->result, &pm_list_tables[RESULTS]);
    table->spec.flags |= flags;
    for (size_t i = 0; i < pm->launches->len; i++) {
        size_t number = pm_selection_number(pm, i);
        const struct profiled_launch *launch = profiled_launch(pm->profile, number);
        g_autofree char *grid = describe_extent(launch->grid);
        g_autofree char *block = describe_extent(launch->block);
        TABLE_ADD(table, integer_cell((int64_t)number), integer_cell(launch->duration),
                  integer_cell(launch->track.gpu), string_cell(run, launch->device),
                  text_cell(grid), text_cell(block), integer_cell(launch->sampled->len),
                  integer_cell(launch->passes->len), integer_cell(launch->start),
                  string_cell(run, launch->name));
    }
}

static void add_metrics(struct run *run, const struct pm_selection *pm, struct table *table,
                        const struct profiled_launch *launch)
{
    static const char *const alignments[] = {[ALIGNED_BY_WORKLOAD] = "workload",
                                             [ALIGNED_BY_CONTEXT] = "context",
                                             [ALIGNED_BY_ACTIVITY] = "activity",
                                             [NOT_ALIGNED] = "nothing"};
    for (size_t i = 0; i < launch->sampled->len; i++) {
        const struct counter *counter = launch_metric(launch, i)->counter;
        const struct pass_group *pass = launch_pass(launch, launch_metric(launch, i)->pass);
        if (pm_selection_has_metric(pm, counter->name, counter->label))
            TABLE_ADD(table, integer_cell(counter->launch), string_cell(run, counter->group),
                      string_cell(run, counter->label), string_cell(run, counter->unit),
                      integer_cell(pass->number), integer_cell(pass->interval_ns),
                      integer_cell(pass->interval_cycles), integer_cell((int64_t)counter->count),
                      text_cell(alignments[pass->alignment]), string_cell(run, counter->name));
    }
}

/** For tables that are worth showing without samples too. */
static bool note_if_unsampled(struct run *run, const struct pm_selection *pm)
{
    g_autoptr(GError) cause = NULL;
    if (!pm_require_samples(run, pm, &cause))
        result_note(run->result, "%s", cause->message);
    return cause;
}

static bool run_pm_list(struct run *run, GError **error)
{
    local(pm_selection) pm = {0};
    if (!pm_begin(run, false, &pm, error))
        return false;
    add_results(run, &pm, 0);
    struct table *table = result_add_table(run->result, &pm_list_tables[METRICS]);
    for (size_t i = 0; i < pm.launches->len; i++)
        add_metrics(run, &pm, table, profiled_launch(pm.profile, pm_selection_number(&pm, i)));
    result_add_status(run->result, table->spec.name,
                      note_if_unsampled(run, &pm) ? STATUS_NOT_CAPTURED : STATUS_CAPTURED);
    return true;
}

static bool run_pm_raw(struct run *run, GError **error)
{
    local(pm_selection) pm = {0};
    if (!pm_begin(run, false, &pm, error))
        return false;
    struct table *table = run_table(run);
    for (size_t i = 0; i < pm.launches->len; i++) {
        size_t number = pm_selection_number(&pm, i);
        const GArray *scalars = profiled_launch(pm.profile, number)->scalars;
        for (size_t s = 0; s < scalars->len; s++) {
            const struct scalar *scalar = &g_array_index(scalars, struct scalar, s);
            if (!pm_selection_has_metric(&pm, scalar->name, scalar->label))
                continue;
            const char *name = trace_text(run->trace, scalar->name);
            g_autofree char *unit = metric_unit(scalar->type == SCALAR_TEXT ? "" : name);
            TABLE_ADD(table, integer_cell((int64_t)number), text_cell(name), name_cell(unit),
                      scalar_cell(run, scalar), string_cell(run, scalar->label),
                      string_cell(run, scalar->section));
        }
    }
    if (!table->row_count && pm.metric)
        result_note(run->result, "no scalar metric matches '%s'", g_regex_get_pattern(pm.metric));
    return true;
}

static bool run_pm_instances(struct run *run, GError **error)
{
    local(pm_selection) pm = {0};
    if (!pm_begin(run, false, &pm, error))
        return false;
    struct table *table = run_table(run);
    for (size_t i = 0; i < pm.launches->len; i++) {
        const GArray *all = profiled_launch(pm.profile, pm_selection_number(&pm, i))->instances;
        bool is_chosen = false;
        for (size_t row = 0; row < all->len; row++) {
            const struct instance *instance = &g_array_index(all, struct instance, row);
            if (!row || instance->metric != instance[-1].metric)
                is_chosen = pm_selection_has_metric(&pm, instance->metric, 0);
            g_autofree char *name = is_chosen ? instance_name(run->trace, instance) : NULL;
            if (is_chosen)
                TABLE_ADD(table, integer_cell((int64_t)pm_selection_number(&pm, i)),
                          string_cell(run, instance->metric), name_cell(name),
                          real_cell(instance->value));
        }
    }
    return true;
}

static void add_next(struct run *run, bool has_samples, bool has_stalls)
{
    const struct table_spec spec = {
        "next", "To dig further", NULL,
        (const struct column[]){
            {"for", COLUMN_TEXT, .flags = UNCUT}, {"command", COLUMN_TEXT, .flags = UNCUT}, {0}},
        TABLE_HEADLESS | TABLE_WHOLE};
    const struct {
        bool applies;
        const char *purpose, *command;
    } steps[] = {{true, "each kernel", "kernel"},
                 {true, "all advice", "analyze"},
                 {true, "all sections", "kernel --details"},
                 {has_samples, "the timeline", "view"},
                 {has_samples, "charts", "pm timeline"},
                 {has_samples, "statistics", "pm stats"},
                 {has_stalls, "stalls", "pm stalls"},
                 {true, "every metric", "pm raw"}};
    struct table *table = result_add_table(run->result, &spec);
    g_autofree char *path = shell_word(run->trace->path);
    for (size_t i = 0; i < G_N_ELEMENTS(steps); i++) {
        g_autofree char *line = g_strdup_printf("nspan %s %s", steps[i].command, path);
        if (steps[i].applies)
            TABLE_ADD(table, text_cell(steps[i].purpose), text_cell(line));
    }
}

bool summarise_profile(struct run *run, GError **error)
{
    local(pm_selection) pm = {0};
    if (!pm_begin(run, false, &pm, error))
        return false;
    add_kernel_tables(run, &pm, 1);
    for (size_t i = 0; i < run->result->tables->len; i++)
        ((struct table *)run->result->tables->pdata[i])->spec.flags |= TABLE_LATER;
    add_results(run, &pm, TABLE_RANKED | (run->query->limit ? 0 : TABLE_MINOR));
    struct table_spec spec = pm_stats_table;
    spec.name = "pm_stats";
    spec.title = "Sampled metrics of the longest kernel";
    spec.flags = TABLE_QUIET;
    size_t longest = pm_selection_number(&pm, 0);
    bool has_samples = !note_if_unsampled(run, &pm), has_stalls = false;
    for (size_t i = 0; i < pm.launches->len; i++) {
        const struct profiled_launch *launch =
                                         profiled_launch(pm.profile, pm_selection_number(&pm, i)),
                                     *best = profiled_launch(pm.profile, longest);
        has_stalls |= launch->stalls->len > 0;
        if (launch->sampled->len && (!best->sampled->len || launch->duration > best->duration))
            longest = pm_selection_number(&pm, i);
    }
    g_array_append_val(g_array_set_size(pm.launches, 0), longest);
    struct table *table = result_add_table(run->result, &spec);
    table->columns[table_column(table, "metric")].flags |= MACHINES_ONLY;
    result_add_status(run->result, spec.name, has_samples ? STATUS_CAPTURED : STATUS_NOT_CAPTURED);
    pm_add_statistics(run, &pm, table);
    pm_note_caveats(run, &pm);
    add_next(run, has_samples, has_stalls);
    return true;
}

const struct report pm_launch_reports[] = {
    {"pm_list", "Nsight Compute: the profiled launches and their sampled metrics", declare_pm,
     run_pm_list, pm_list_tables, NULL, PM_ARGUMENTS, .has_several_tables = true},
    {"pm_raw", "Nsight Compute: every scalar metric", declare_pm, run_pm_raw, &pm_raw_table, NULL,
     PM_ARGUMENTS},
    {"pm_instances", "Nsight Compute: each value of the metrics that have several", declare_pm,
     run_pm_instances, &pm_instance_table, NULL, PM_ARGUMENTS},
    {0},
};
