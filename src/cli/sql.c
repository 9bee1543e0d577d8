#include "cli/printer.h"

#include "sql/sql.h"

#include <string.h>
#include <unistd.h>

static char *read_script(GError **error)
{
    char *text = NULL;
    size_t size = 0;
    g_autoptr(GIOChannel) input = g_io_channel_unix_new(STDIN_FILENO);
    g_io_channel_set_encoding(input, NULL, NULL);
    if (isatty(STDIN_FILENO) ||
        g_io_channel_read_to_end(input, &text, &size, NULL) != G_IO_STATUS_NORMAL)
        error_set(error, ERROR_USAGE, "the query is missing; give it after the file, or on stdin");
    else if (strlen(text) == size)
        return text;
    error_set(error, ERROR_USAGE, "the script has zero bytes, as UTF-16 does; save it as UTF-8");
    g_free(text);
    return NULL;
}

/** How many tables a script gives shapes the JSON, so only a single statement can stream. */
struct script_printer {
    struct audience audience;
    struct printer *printer;
    bool can_stream;
};

static struct sink *stream_rows(struct audience *audience, size_t query G_GNUC_UNUSED)
{
    const struct script_printer *self = (struct script_printer *)audience;
    return self->can_stream ? &self->printer->sink : NULL;
}

static bool print_tables(struct audience *audience, size_t query G_GNUC_UNUSED,
                         struct result **result, GError **error)
{
    struct printer *printer = ((struct script_printer *)audience)->printer;
    printer->has_several_tables = (*result)->tables->len > 1;
    return printer_print(printer, *result, error);
}

static bool run_sql(struct invocation *invocation, GError **error)
{
    if (!expect_operands(invocation, 1, 2, error))
        return false;
    const char *given = invocation->operands->len == 2 ? invocation->operands->pdata[1] : "-";
    g_autofree char *text = strcmp(given, "-") == 0 ? read_script(error) : g_strdup(given);
    owned(job) job = text ? invocation_single_job(invocation, 0, error) : NULL;
    owned(printer) printer = job ? printer_from_flags(invocation, job, error) : NULL;
    if (!printer)
        return false;
    owned(query) query = query_create(&script_report);
    query_set(query, "script", text, NULL);
    if (flag_value(invocation, "scratch"))
        query_set(query, "scratch", NULL, NULL);
    local(request) request = {invocation->selector, &query, 1};
    struct script_printer audience = {{stream_rows, print_tables}, printer, sql_is_single(text)};
    bool ok = engine_run(job, &request, &audience.audience, error);
    tell_notes(invocation, job->notes);
    return ok ? printer_finish(printer, error) : printer_fail(printer, error);
}

const struct command sql_command = {
    "sql",
    "FILE [QUERY]",
    "Query the export's tables, or the model, with SQL",
    "Besides the export's own tables there are spans, launches, counters, samples and frames, "
    "which have names resolved and the selection applied, and the "
    "functions pid(), tid() and active(start, end). Without a query it reads a script from stdin.",
    "nspan sql run.sqlite \"SELECT name, active(start, end) AS active_ns FROM spans WHERE kind = "
    "'kernel' GROUP BY name\"\n"
    "nspan sql run.nsys-rep 'SELECT pid(globalPid), count(*) FROM CUPTI_ACTIVITY_KIND_KERNEL GROUP "
    "BY 1'",
    (const struct flag[]){
        {"scratch", NULL, "Work on a temporary copy, which the script may change"}, {0}},
    TAKES_SELECTION | TAKES_OUTPUT,
    run_sql};
