#include "cli/catalogue.h"

#include "analysis/rules/rules.h"
#include "cli/printer.h"
#include "reports/registry.h"

#include <string.h>

static bool is_asked(const char *asked, const char *name)
{
    return !*asked || strcmp(asked, "ALL") == 0 || strcmp(asked, name) == 0;
}

bool describe_rules(const char *name, GError **error)
{
    bool is_found = false;
    for (const struct rule *rule = rules; rule->name; rule++) {
        if (!is_asked(name, rule->name))
            continue;
        is_found = true;
        print_entry(rule->name, rule->summary, 26);
        if (*name)
            print_entry("", rule->advice, 26);
    }
    return is_found ||
           fail(error, ERROR_USAGE, "there is no rule '%s'; --help-rules lists them", name);
}

bool describe_formats(const char *name, GError **error)
{
    bool is_found = false;
    for (const struct format_description *format = formats; format < formats + FORMATS; format++) {
        g_autofree char *usage = g_strconcat(format->name, format->arguments, NULL);
        if (is_asked(name, format->name) && (is_found = true))
            print_entry(usage, format->help, 26);
    }
    if (is_found)
        puts("\nEvery format also takes :time=ns|us|ms|s and :mem=B|KB|MB|GB|KiB|MiB|GiB.");
    return is_found ||
           fail(error, ERROR_USAGE, "there is no format '%s'; --help-formats lists them", name);
}

static void add_columns(struct table *out, const struct report *report,
                        const struct table_spec *spec)
{
    struct format format = {FORMAT_CSV};
    struct style style = {&format, spec->flags};
    for (const struct column *column = spec->columns; column->name; column++) {
        g_autoptr(GString) title = g_string_new(NULL);
        render_title(title, &style, column);
        if (!(column->flags & HIDDEN))
            TABLE_ADD(out, text_cell(report->has_several_tables ? spec->name : NULL),
                      text_cell(title->str), text_cell(column->help));
    }
}

static void describe_report(struct result *result, const struct report *report)
{
    static const struct column columns[] = {{"table", COLUMN_TEXT, .flags = OPTIONAL},
                                            {"column", COLUMN_TEXT, .flags = UNCUT},
                                            {"meaning", COLUMN_TEXT, .flags = UNCUT},
                                            {0}};
    g_autoptr(GString) caption = g_string_new(report->summary);
    const char *parts[][2] = {
        {" ", report->help},
        {" ", report->table && !report->has_several_tables ? report->table->caption : NULL},
        {" Arguments: ", report->arguments},
        {" Also called: ", report->aliases}};
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
        if (parts[i][1])
            g_string_append_printf(caption, "%s%s%s",
                                   g_str_has_suffix(caption->str, ".") ? "" : ".", parts[i][0],
                                   parts[i][1]);
    struct table *table = result_add_table(
        result, &(struct table_spec){report->name, report->name, caption->str, columns});
    for (const struct table_spec *spec = report->table;
         spec && (spec == report->table || (report->has_several_tables && spec->name)); spec++)
        add_columns(table, report, spec);
    if (!report->table)
        TABLE_ADD(table, NULL_CELL, text_cell("..."), text_cell("Whatever it returns"));
}

bool describe_reports(const struct invocation *invocation, const char *name, const GPtrArray *extra,
                      GError **error)
{
    static const struct column columns[] = {{"name", COLUMN_TEXT, .flags = UNCUT},
                                            {"summary", COLUMN_TEXT},
                                            {"arguments", COLUMN_TEXT, .flags = MACHINES_ONLY},
                                            {0}};
    owned(result) result = result_create();
    bool is_all = strcmp(name, "ALL") == 0;
    struct table *list =
        *name ? NULL
              : result_add_table(result,
                                 &(struct table_spec){"reports", "Reports",
                                                      "Run them with `nspan stats FILE -r NAME`; "
                                                      "`nspan reports NAME` describes one.",
                                                      columns});
    g_autoptr(GPtrArray) all = g_ptr_array_new();
    for (size_t i = 0; report_at(i); i++)
        g_ptr_array_add(all, (void *)report_at(i));
    g_ptr_array_extend(all, (GPtrArray *)extra, NULL, NULL);
    for (size_t i = 0; (list || is_all) && i < all->len; i++) {
        const struct report *report = all->pdata[i];
        if (list && !report->is_unlisted)
            TABLE_ADD(list, text_cell(report->name), text_cell(report->summary),
                      text_cell(report->arguments));
        else if (!report->is_unlisted)
            describe_report(result, report);
    }
    if (!list && !is_all) {
        g_autofree char *bare = g_strndup(name, strcspn(name, ":"));
        const struct report *report = report_find(bare, extra, error);
        if (!report)
            return false;
        describe_report(result, report);
    }
    owned(printer) printer = printer_from_flags(invocation, NULL, error);
    if (printer)
        printer->has_several_tables = is_all;
    return printer && printer_print(printer, result, error) && printer_finish(printer, error);
}

static bool run_reports(struct invocation *invocation, GError **error)
{
    g_autoptr(GPtrArray) extra = expect_operands(invocation, 0, 1, error)
                                     ? invocation_user_reports(invocation, error)
                                     : NULL;
    return extra && describe_reports(
                        invocation, invocation->operands->len ? invocation->operands->pdata[0] : "",
                        extra, error);
}

const struct command reports_command = {
    "reports",
    "[NAME]",
    "List the reports, or describe one with its columns",
    "Reports of your own are found in the folders of --report-dir and NSPAN_REPORT_PATH, and "
    "nowhere else.",
    "nspan reports\nnspan reports gaps",
    (const struct flag[]){{"report-dir", "FOLDER", "Also look for reports of your own there"}, {0}},
    TAKES_OUTPUT,
    run_reports};
