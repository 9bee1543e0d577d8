/* The tables of a profiled launch's sections, and what its rules said. */
#include "reports/pm/common.h"

#include "reports/kernel/sentences.h"

#include <math.h>

static const struct table_spec detail_table = {
    NULL, "Details", NULL,
    (const struct column[]){
        {"result", COLUMN_ID},
        {"section", COLUMN_TEXT},
        {"label", COLUMN_TEXT},
        {"metric", COLUMN_TEXT, .flags = MACHINES_ONLY},
        {"unit", COLUMN_TEXT, "Inferred from the name", .flags = MACHINES_ONLY},
        {"value", COLUMN_ANY, "Not scaled; empty if it was not collected", .flags = MACHINES_ONLY},
        {"instance", COLUMN_TEXT, "Such as an opcode", .flags = OPTIONAL},
        {"shown", COLUMN_TEXT, "The value, rounded and with its unit"},
        {"table", COLUMN_TEXT, "Empty for the section's first", .flags = OPTIONAL},
        {0}}};

static const struct table_spec advice_table = {
    NULL, "The profiler's advice", NULL,
    (const struct column[]){
        {"result", COLUMN_ID},
        {"section", COLUMN_TEXT},
        {"rule", COLUMN_TEXT, .flags = MACHINES_ONLY},
        {"speedup_pct", COLUMN_PERCENT, "The profiler's estimate", .flags = MACHINES_ONLY},
        {"title", COLUMN_TEXT, .flags = MACHINES_ONLY},
        {"heading", COLUMN_TEXT, "The title and the estimate", .flags = PARAGRAPH},
        {"text", COLUMN_TEXT, .flags = PARAGRAPH},
        {"severity", COLUMN_TEXT, "information, warning, error or optimisation",
         .flags = MACHINES_ONLY},
        {"speedup_of", COLUMN_TEXT, "kernel, or local for one part of the hardware",
         .flags = MACHINES_ONLY},
        {0}},
    TABLE_LIST};

struct detail_rows {
    struct run *run;
    struct table *table;
    size_t number;
    const struct profiled_launch *launch;
};

static void add_value(const struct detail_rows *rows, const struct section_row *detail,
                      struct cell value, const char *instance)
{
    const struct run *run = rows->run;
    g_autofree char *unit = shown_unit(
                        value.type == CELL_TEXT ? "" : trace_text(run->trace, detail->metric)),
                    *shown = value.type == CELL_TEXT   ? g_strdup(value.text)
                             : value.type == CELL_NULL ? g_strdup("not collected")
                                                       : shown_value(cell_number(value), unit);
    TABLE_ADD(rows->table, integer_cell((int64_t)rows->number), string_cell(run, detail->section),
              string_cell(run, detail->label ?: detail->metric), string_cell(run, detail->metric),
              name_cell(unit), value, text_cell(instance), text_cell(shown),
              string_cell(run, detail->table));
}

/** False if it has none to show. Those that are only numbered can be thousands. */
static bool add_instances(const struct detail_rows *rows, const struct section_row *detail,
                          bool wants_numbered)
{
    const GArray *all = rows->launch->instances;
    bool has_any = false;
    for (size_t i = 0; detail->shows_instances && i < all->len; i++) {
        const struct instance *instance = &g_array_index(all, struct instance, i);
        if (instance->metric != detail->metric || !(instance->name || wants_numbered))
            continue;
        g_autofree char *name = instance_name(rows->run->trace, instance);
        add_value(rows, detail, real_cell(instance->value), name);
        has_any = true;
    }
    return has_any;
}

static bool run_details(struct run *run, GError **error)
{
    local(pm_selection) pm = {0};
    if (!pm_begin_profile(run, &pm, error))
        return false;
    bool wants_all = query_argument(run->query, "all"), has_sections = false;
    struct detail_rows rows = {run, run_table(run)};
    if (!wants_all)
        rows.table->columns[table_column(rows.table, "table")].flags |= MACHINES_ONLY;
    for (size_t i = 0; i < pm.launches->len; i++) {
        rows.launch = profiled_launch(pm.profile, rows.number = pm_selection_number(&pm, i));
        has_sections |= rows.launch->details->len > 0;
        for (size_t row = 0; row < rows.launch->details->len; row++) {
            const struct section_row *detail =
                &g_array_index(rows.launch->details, struct section_row, row);
            if (pm_selection_has_metric(&pm, detail->metric, detail->label) &&
                (!detail->table || (!add_instances(&rows, detail, wants_all) && wants_all)))
                add_value(&rows, detail,
                          scalar_cell(run, launch_scalar(rows.launch, detail->metric)), NULL);
        }
    }
    return has_sections || fail(error, ERROR_NOT_CAPTURED,
                                "sections were not captured; collect them with `ncu --set full`, "
                                "or see the metrics with `nspan pm raw`");
}

static bool run_advice(struct run *run, GError **error)
{
    static const char *const sorts[] = {"information", "warning", "error", "optimisation"};
    local(pm_selection) pm = {0};
    if (!pm_begin_profile(run, &pm, error))
        return false;
    struct table *table = run_table(run);
    for (size_t i = 0; i < pm.launches->len; i++) {
        const GArray *all = profiled_launch(pm.profile, pm_selection_number(&pm, i))->advice;
        for (size_t row = 0; row < all->len; row++) {
            const struct advice *advice = &g_array_index(all, struct advice, row);
            bool has_estimate = !isnan(advice->speedup_pct);
            g_autofree char *heading = describe_advice(run->trace, advice, false);
            TABLE_ADD(table, integer_cell((int64_t)pm_selection_number(&pm, i)),
                      string_cell(run, advice->section), string_cell(run, advice->rule),
                      has_estimate ? real_cell(advice->speedup_pct) : NULL_CELL,
                      string_cell(run, advice->title), text_cell(heading),
                      string_cell(run, advice->text), text_cell(sorts[advice->sort]),
                      text_cell(!has_estimate      ? NULL
                                : advice->is_local ? "local"
                                                   : "kernel"));
        }
    }
    return table->row_count || fail(error, ERROR_NOT_CAPTURED, NO_RULE_RESULTS);
}

const struct report kernel_detail_reports[] = {
    {"kernel_details", "Nsight Compute: each section's table", declare_pm, run_details,
     &detail_table, NULL, PM_ARGUMENTS " all",
     .help = "It has each section's first table, and values by opcode. With `all` it also has the "
             "other tables and the bar charts."},
    {"kernel_advice", "Nsight Compute: what the profiler's rules said", declare_pm, run_advice,
     &advice_table, NULL, "result=LIST"},
    {0},
};
