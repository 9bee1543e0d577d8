#include "cli/printer.h"

#include "base/text.h"
#include "base/units.h"
#include "cli/progress.h"

#include <string.h>
#include <sys/stat.h>

void tell_notes(const struct invocation *invocation, const GPtrArray *notes)
{
    static GHashTable *told;
    if (!told)
        told = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (size_t i = 0; i < notes->len; i++) {
        /* A file that was left out changes the answer, so even --quiet names it. */
        bool is_vital =
            g_str_has_prefix(notes->pdata[i], "skipped ") && flag_value(invocation, "keep-going");
        if ((flag_value(invocation, "quiet") && !is_vital) ||
            !g_hash_table_add(told, g_strdup(notes->pdata[i])))
            continue;
        progress_stop();
        tell("note: %s", (const char *)notes->pdata[i]);
    }
}

bool check_not_input(const struct job *job, const char *path, GError **error)
{
    struct stat output, input;
    for (size_t i = 0; job && i < job->files->len && stat(path, &output) == 0; i++)
        if (stat(job_file(job, i)->path, &input) == 0 && input.st_dev == output.st_dev &&
            input.st_ino == output.st_ino)
            return fail(error, ERROR_USAGE,
                        "%s is an input, which nspan never overwrites; choose another name", path);
    return true;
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
    options.has_several_tables = printer->has_several_tables;
    options.limit = printer->limit;
    printer->writer = writer_create(printer->destination->file, &options);
    return true;
}

static void begin_table(struct sink *sink, const struct table *table)
{
    struct printer *printer = (struct printer *)sink;
    if (!open_output(printer))
        return;
    if (printer->section)
        writer_set_section(printer->writer, printer->section->text,
                           printer->section->report->has_several_tables);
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
    *printer = (struct printer){{begin_table, add_row}, invocation, g_strdup(target)};
    bool is_file = strcmp(target, "-") != 0 && *target != '@';
    enum format_type implied = is_file ? format_of_path(target) : FORMATS;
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
    g_free(printer->target);
    g_free(printer);
}

static bool check(struct printer *printer, GError **error)
{
    return !printer->error || fail(error, printer->error->code, "%s", printer->error->message);
}

bool printer_print(struct printer *printer, const struct result *result, GError **error)
{
    printer->has_answer = true;
    result_send(result, &printer->sink);
    if (printer->writer)
        writer_end_table(printer->writer);
    tell_notes(printer->invocation, result->notes);
    return check(printer, error);
}

bool printer_finish(struct printer *printer, GError **error)
{
    open_output(printer);
    return check(printer, error) &&
           destination_finish(printer->destination, writer_finish(printer->writer), error);
}

struct dispatcher {
    struct audience audience;
    struct invocation *invocation;
    const struct job *job;
    const GPtrArray *queries;
    struct printer *const *printers;
    bool *is_shared;
};

static struct sink *stream_to_printer(struct audience *audience, size_t query)
{
    const struct dispatcher *dispatcher = (struct dispatcher *)audience;
    dispatcher->printers[query]->section =
        dispatcher->is_shared[query] ? dispatcher->queries->pdata[query] : NULL;
    return &dispatcher->printers[query]->sink;
}

static bool deliver_to_printer(struct audience *audience, size_t query, struct result **result,
                               GError **error)
{
    const struct dispatcher *dispatcher = (struct dispatcher *)audience;
    stream_to_printer(audience, query);
    tell_notes(dispatcher->invocation, dispatcher->job->notes);
    if (!(*result)->failure)
        return printer_print(dispatcher->printers[query], *result, error);
    progress_stop();
    tell("%s", (*result)->failure->message);
    return dispatcher->invocation->report_failed = true;
}

bool print_answers(struct invocation *invocation, struct job *job, const GPtrArray *queries,
                   struct printer *const *printers, GError **error)
{
    g_autofree bool *is_shared = g_new0(bool, queries->len);
    for (size_t i = 0; i < queries->len; i++) {
        struct query *query = queries->pdata[i];
        for (size_t other = 0; other < queries->len; other++)
            is_shared[i] |= other != i && printers[other] == printers[i];
        printers[i]->has_several_tables = is_shared[i] || query->report->has_several_tables;
        query->limit = printers[i]->limit;
    }
    struct dispatcher dispatcher = {
        {stream_to_printer, deliver_to_printer}, invocation, job, queries, printers, is_shared};
    local(request) request = {invocation->selector, (struct query **)queries->pdata, queries->len};
    bool ok = engine_run(job, &request, &dispatcher.audience, error);
    tell_notes(invocation, job->notes);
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
