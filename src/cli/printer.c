#include "cli/printer.h"

#include "base/text.h"
#include "base/units.h"
#include "cli/progress.h"
#include "output/status.h"

#include <string.h>

/** Each note of this process once, told or not. */
static struct result *all_notes(void)
{
    static struct result *all;
    return all ?: (all = result_create());
}

void tell_notes(const struct invocation *invocation, const GPtrArray *notes)
{
    for (size_t i = 0; i < notes->len; i++) {
        size_t known = all_notes()->notes->len;
        result_note(all_notes(), "%s", (const char *)notes->pdata[i]);
        /* A file that was left out changes the answer, so even --quiet names it. */
        bool is_vital =
            g_str_has_prefix(notes->pdata[i], "left out ") ||
            (g_str_has_prefix(notes->pdata[i], "skipped ") && flag_value(invocation, "keep-going"));
        if ((flag_value(invocation, "quiet") && !is_vital) || all_notes()->notes->len == known)
            continue;
        progress_stop();
        tell("note: %s", (const char *)notes->pdata[i]);
    }
}

bool check_not_input(const struct job *job, const char *path, GError **error)
{
    return !job || !job_has_input(job, path) ||
           fail(error, ERROR_USAGE,
                "%s is an input, which nspan never overwrites; choose another name", path);
}

static bool open_output(struct printer *printer)
{
    if (printer->writer || printer->error)
        return !printer->error;
    if (!(printer->destination = destination_open(printer->target, &printer->error)))
        return false;
    if (!printer->destination->partial_path)
        progress_stop();
    struct writer_options options =
        writer_options_for(printer->destination->file, &printer->format);
    options.has_status = printer->statuses;
    options.has_several_tables = printer->has_several_tables || options.has_status;
    options.limit = printer->limit;
    printer->writer = writer_create(printer->destination->file, &options);
    return true;
}

static bool open_section(struct printer *printer)
{
    if (!open_output(printer))
        return false;
    if (printer->is_shared)
        writer_set_section(printer->writer, printer->query->text,
                           query_has_several_tables(printer->query));
    return true;
}

static void begin_table(struct sink *sink, const struct table *table)
{
    struct printer *printer = (struct printer *)sink;
    if (open_section(printer))
        printer->writer->sink.begin_table(&printer->writer->sink, table);
}

static bool add_row(struct sink *sink, const struct cell *cells)
{
    struct writer *writer = ((struct printer *)sink)->writer;
    return writer && writer->sink.add_row(&writer->sink, cells);
}

struct printer *printer_create(const struct invocation *invocation, const struct job *job,
                               const char *target, const char *format, enum format_type usual,
                               GError **error)
{
    owned(printer) printer = g_new(struct printer, 1);
    *printer = (struct printer){
        {begin_table, add_row}, invocation, g_strdup(target), .notes = result_create()};
    bool is_file = strcmp(target, "-") != 0 && *target != '@';
    enum format_type implied = is_file ? format_of_path(target) : FORMATS;
    if (flag_value(invocation, "status")) {
        printer->statuses = json_array();
        usual = FORMAT_JSON;
    }
    if (!format || strcmp(format, ".") == 0)
        format = formats[implied == FORMATS ? usual : implied].name;
    const char *unit = flag_value(invocation, "timeunit"),
               *limit_text = flag_value(invocation, "limit");
    int64_t limit = 0;
    if (limit_text && !parse_integer(limit_text, 0, INT64_MAX, &limit, error)) {
        g_prefix_error(error, "--limit: ");
        return NULL;
    }
    printer->limit = limit_text && !limit ? SIZE_MAX : (size_t)limit;
    if (!format_parse(format, &printer->format, error) ||
        (is_file && !check_not_input(job, target, error)) ||
        (unit && !printer->format.time && !(printer->format.time = time_unit_parse(unit, error))))
        return NULL;
    if (printer->statuses && printer->format.type != FORMAT_JSON &&
        printer->format.type != FORMAT_JSONL) {
        error_set(error, ERROR_USAGE, "--status needs -f json or jsonl, not %s",
                  formats[printer->format.type].name);
        return NULL;
    }
    return g_steal_pointer(&printer);
}

struct printer *printer_from_flags(const struct invocation *invocation, const struct job *job,
                                   GError **error)
{
    const char *target = flag_value(invocation, "output");
    return printer_create(invocation, job, target ? target : "-", flag_value(invocation, "format"),
                          FORMAT_COLUMN, error);
}

void printer_destroy(struct printer *printer)
{
    if (!printer)
        return;
    writer_destroy(printer->writer);
    destination_destroy(printer->destination);
    g_clear_error(&printer->error);
    json_decref(printer->statuses);
    result_destroy(printer->notes);
    g_free(printer->target);
    g_free(printer);
}

static bool check(struct printer *printer, GError **error)
{
    return !printer->error || fail(error, printer->error->code, "%s", printer->error->message);
}

static void add_status(struct printer *printer, const struct result *result)
{
    if (!printer->statuses || !open_section(printer))
        return;
    printer->has_answer = true;
    const char *name = printer->query ? printer->query->text : printer->invocation->command->name;
    json_array_append_new(printer->statuses, report_status_json(name, result, printer->writer));
}

static void keep_notes(struct printer *printer, const GPtrArray *notes)
{
    for (size_t i = 0; i < notes->len; i++)
        result_note(printer->notes, "%s", (const char *)notes->pdata[i]);
}

bool printer_print(struct printer *printer, const struct result *result, GError **error)
{
    printer->has_answer = true;
    result_send(result, format_is_for_people(printer->format.type) && !printer->format.is_raw,
                &printer->sink);
    if (printer->writer)
        writer_end_table(printer->writer);
    add_status(printer, result);
    keep_notes(printer, result->notes);
    tell_notes(printer->invocation, result->notes);
    return check(printer, error);
}

bool printer_finish(struct printer *printer, GError **error)
{
    if (open_output(printer))
        writer_add_notes(printer->writer, printer->notes->notes);
    json_auto_t *status =
        printer->statuses ? run_status_json(printer->statuses, all_notes()->notes) : NULL;
    return check(printer, error) &&
           destination_finish(printer->destination, writer_finish(printer->writer, status), error);
}

/** A mistake in the command, or an output that is broken, gets no document. */
static bool can_report(const struct printer *printer, GError *const *error)
{
    return printer->statuses && *error && (*error)->code != ERROR_USAGE &&
           (*error)->code != ERROR_OUTPUT;
}

static void add_failure(struct printer *printer, const GError *cause)
{
    owned(result) result = result_create();
    result->failure = g_error_copy(cause);
    add_status(printer, result);
}

bool printer_fail(struct printer *printer, GError *const *error)
{
    if (can_report(printer, error)) {
        add_failure(printer, *error);
        printer_finish(printer, NULL);
    }
    return false;
}

struct dispatcher {
    struct audience audience;
    struct invocation *invocation;
    const struct job *job;
    const GPtrArray *queries;
    struct printer *const *printers;
    size_t delivered;
};

static struct printer *turn_to(const struct dispatcher *dispatcher, size_t query)
{
    dispatcher->printers[query]->query = dispatcher->queries->pdata[query];
    return dispatcher->printers[query];
}

static struct sink *stream_to_printer(struct audience *audience, size_t query)
{
    return &turn_to((struct dispatcher *)audience, query)->sink;
}

static bool deliver_to_printer(struct audience *audience, size_t query, struct result **result,
                               GError **error)
{
    struct dispatcher *dispatcher = (struct dispatcher *)audience;
    struct printer *printer = turn_to(dispatcher, query);
    dispatcher->delivered++;
    tell_notes(dispatcher->invocation, dispatcher->job->notes);
    keep_notes(printer, dispatcher->job->notes);
    add_skipped_files(dispatcher->job, *result);
    if (!(*result)->failure)
        return printer_print(printer, *result, error);
    add_status(printer, *result);
    progress_stop();
    tell("%s", (*result)->failure->message);
    return dispatcher->invocation->report_failed = true;
}

/** With --status, what stopped the run is the failure of each query that had no answer yet. */
static void fail_the_rest(const struct dispatcher *dispatcher, GError *const *error)
{
    if (!can_report(dispatcher->printers[0], error))
        return;
    size_t count = dispatcher->queries->len;
    for (size_t i = 0; i < count; i++) {
        struct printer *printer = turn_to(dispatcher, i);
        if (i >= dispatcher->delivered)
            add_failure(printer, *error);
        if (i + 1 == count || dispatcher->printers[i + 1] != printer)
            printer_finish(printer, NULL);
    }
}

bool print_answers(struct invocation *invocation, struct job *job, const GPtrArray *queries,
                   struct printer *const *printers, GError **error)
{
    for (size_t i = 0; i < queries->len; i++) {
        struct query *query = queries->pdata[i];
        for (size_t other = 0; other < queries->len; other++)
            printers[i]->is_shared |= other != i && printers[other] == printers[i];
        printers[i]->has_several_tables = printers[i]->is_shared || query_has_several_tables(query);
        query->limit = printers[i]->limit;
    }
    struct dispatcher dispatcher = {
        {stream_to_printer, deliver_to_printer}, invocation, job, queries, printers};
    local(request) request = {invocation->selector, (struct query **)queries->pdata, queries->len};
    bool ok = engine_run(job, &request, &dispatcher.audience, error);
    tell_notes(invocation, job->notes);
    if (!ok)
        fail_the_rest(&dispatcher, error);
    return ok;
}

bool print_answer(struct invocation *invocation, struct job *job, struct query *query,
                  GError **error)
{
    owned(printer) printer = printer_from_flags(invocation, job, error);
    g_autoptr(GPtrArray) queries = g_ptr_array_new();
    g_ptr_array_add(queries, query);
    return printer && print_answers(invocation, job, queries, &printer, error) &&
           printer_finish(printer, error);
}
