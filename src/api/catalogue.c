/* The reports, their columns and the selection flags, as tables. */
#include "api/errors.h"
#include "api/options.h"
#include "api/results.h"
#include "reports/registry.h"
#include "table/meaning.h"

static const struct table_spec report_table = {
    "reports", .columns = (const struct column[]){{"name", COLUMN_TEXT},
                                                  {"summary", COLUMN_TEXT},
                                                  {"arguments", COLUMN_TEXT},
                                                  {"aliases", COLUMN_TEXT},
                                                  {"help", COLUMN_TEXT},
                                                  {0}}};

static const struct table_spec column_table = {
    "columns", .columns = (const struct column[]){{"report", COLUMN_TEXT},
                                                  {"table", COLUMN_TEXT},
                                                  {"column", COLUMN_TEXT},
                                                  {"type", COLUMN_TEXT},
                                                  {"unit", COLUMN_TEXT},
                                                  {"meaning", COLUMN_TEXT},
                                                  {0}}};

static const struct table_spec flag_table = {
    "flags", .columns = (const struct column[]){
                 {"name", COLUMN_TEXT}, {"value", COLUMN_TEXT}, {"help", COLUMN_TEXT}, {0}}};

static void add_report(struct table *reports, struct table *columns, const struct report *report)
{
    if (report->is_unlisted)
        return;
    TABLE_ADD(reports, text_cell(report->name), text_cell(report->summary),
              text_cell(report->arguments), text_cell(report->aliases), text_cell(report->help));
    for (const struct table_spec *spec = report->table;
         spec && (spec == report->table || (report->has_several_tables && spec->name)); spec++)
        for (const struct column *column = spec->columns; column->name; column++)
            if (!(column->flags & HIDDEN))
                TABLE_ADD(columns, text_cell(report->name), text_cell(spec->name ?: report->name),
                          text_cell(column->name), text_cell(column_type_name(column->type)),
                          name_cell(column_unit(column->type)), text_cell(column->help));
}

struct nspan_result *nspan_catalogue(const struct nspan_option *options, char **error)
{
    g_autoptr(GError) cause = NULL;
    local(flag_values) own = flag_values_init();
    g_autoptr(GPtrArray) extra =
        sort_options(options, "catalogue", "report-dir=FOLDER...", &own, NULL, &cause)
            ? user_reports_of(&own, &cause)
            : NULL;
    pass_on(cause, error);
    if (!extra)
        return NULL;
    struct result *result = result_create();
    struct table *reports = result_add_table(result, &report_table),
                 *columns = result_add_table(result, &column_table),
                 *flags = result_add_table(result, &flag_table);
    for (size_t i = 0; report_at(i); i++)
        add_report(reports, columns, report_at(i));
    for (size_t i = 0; i < extra->len; i++)
        add_report(reports, columns, extra->pdata[i]);
    for (const struct selector_flag *flag = selector_flags; flag->name; flag++)
        TABLE_ADD(flags, text_cell(flag->name), text_cell(flag->value), text_cell(flag->help));
    result->is_captured = true;
    return publish_result(result, true);
}
