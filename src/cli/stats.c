/* `stats` and `analyze`, with the flags of their namesakes in nsys. */
#include "cli/catalogue.h"
#include "cli/printer.h"

#include "base/text.h"
#include "reports/parse.h"

#include <string.h>

/** A list that is too short repeats its last item. */
static const char *paired(const GPtrArray *list, size_t index, const char *usual)
{
    return list->len ? list->pdata[MIN(index, list->len - 1)] : usual;
}

/** The commas in a command's arguments are its own, unless "-", "." or another command follows. */
static size_t output_length(const char *list)
{
    size_t length = strcspn(list, ",");
    if (*list != '@' || length <= strcspn(list, " \t"))
        return length;
    for (; list[length]; length += 1 + strcspn(list + length + 1, ",")) {
        const char *next = list + length + 1;
        if (*next == '@' || (strcspn(next, ",") == 1 && strchr("-.", *next)))
            break;
    }
    return length;
}

static GPtrArray *list_outputs(const struct invocation *invocation)
{
    GPtrArray *outputs = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < invocation->names->len; i++) {
        const char *rest = invocation->values->pdata[i];
        while (strcmp(invocation->names->pdata[i], "output") == 0 && *rest) {
            size_t length = output_length(rest);
            if (length)
                g_ptr_array_add(outputs, g_strndup(rest, length));
            rest += length + (rest[length] == ',');
        }
    }
    return outputs;
}

/** BASE_REPORT.EXTENSION, where "." as the base is the input's name without its extension. */
static char *derived_name(const struct invocation *invocation, const struct job *job,
                          const char *base, const struct query *query, enum format_type type)
{
    g_autofree char *stem = g_strdup(strcmp(base, ".") != 0 ? base : flag_value(invocation, "sqlite") ?: job_file(job, 0)->path);
    char *dot = strrchr(stem, '.');
    if (strcmp(base, ".") == 0 && dot && !strchr(dot, '/'))
        *dot = '\0';
    g_autofree char *report = g_strdelimit(g_strdup(query->text), ":/", '_');
    return g_strdup_printf("%s_%s.%s", stem, report, formats[type].extension);
}

/** Where each query goes. Queries in a row with the same output and format share a printer. */
struct routing {
    GPtrArray *queries, *printers; /* of the same length */
    GPtrArray *distinct;           /* owns the printers */
    GPtrArray *derived;            /* those whose file is named after the report */
};

static void routing_deinit(struct routing *routing)
{
    g_ptr_array_unref(routing->queries);
    g_ptr_array_unref(routing->printers);
    g_ptr_array_unref(routing->distinct);
    g_ptr_array_unref(routing->derived);
}

static bool is_base_name(const char *output)
{
    return strcmp(output, "-") != 0 && *output != '@' && format_of_path(output) == FORMATS &&
           !g_str_has_prefix(output, "/dev/");
}

static bool add_query(struct routing *routing, const struct invocation *invocation,
                      const struct job *job, struct query *query, const char *output,
                      const char *format, const char *previous_format, GError **error)
{
    struct printer *previous =
        routing->printers->len ? routing->printers->pdata[routing->printers->len - 1] : NULL;
    for (size_t i = 0; !is_base_name(output) && *output != '@' && i < routing->distinct->len; i++) {
        struct printer *known = routing->distinct->pdata[i];
        if (strcmp(known->target, output) != 0)
            continue;
        if (known == previous && strcmp(format, previous_format) == 0) {
            g_ptr_array_add(routing->queries, query);
            g_ptr_array_add(routing->printers, known);
            return true;
        }
        if (strcmp(output, "-") != 0)
            return fail(error, ERROR_USAGE,
                        "%s would be written twice; give each format a file of its own", output);
    }
    owned(printer) printer =
        printer_create(invocation, job, output, format,
                       strcmp(output, "-") == 0 ? FORMAT_COLUMN : FORMAT_CSV, error);
    if (!printer)
        return false;
    if (is_base_name(output)) {
        g_free(printer->target);
        printer->target = derived_name(invocation, job, output, query, printer->format.type);
        if (!check_not_input(job, printer->target, error))
            return false;
        if (g_file_test(printer->target, G_FILE_TEST_EXISTS) &&
            !flag_value(invocation, "force-overwrite")) {
            tell("skipped %s: %s exists; add --force-overwrite to replace it", query->text,
                 printer->target);
            return true;
        }
        g_ptr_array_add(routing->derived, printer);
    }
    g_ptr_array_add(routing->queries, query);
    g_ptr_array_add(routing->printers, printer);
    g_ptr_array_add(routing->distinct, g_steal_pointer(&printer));
    return true;
}

static bool run_queries(struct invocation *invocation, const GPtrArray *queries, GError **error)
{
    owned(job) job = invocation_whole_job(invocation, error);
    if (!job)
        return false;
    g_autoptr(GPtrArray) outputs = list_outputs(invocation);
    g_autoptr(GPtrArray) format_names = flag_list(invocation, "format");
    local(routing) routing = {g_ptr_array_new(), g_ptr_array_new(),
                              g_ptr_array_new_with_free_func((GDestroyNotify)printer_destroy),
                              g_ptr_array_new()};
    for (size_t i = 0; i < queries->len; i++)
        if (!add_query(&routing, invocation, job, queries->pdata[i], paired(outputs, i, "-"),
                       paired(format_names, i, "."), paired(format_names, i ? i - 1 : 0, "."),
                       error))
            return false;
    if (routing.queries->len && !print_answers(invocation, job, routing.queries,
                                               (struct printer **)routing.printers->pdata, error))
        return false;

    g_autoptr(GPtrArray) notes = g_ptr_array_new_with_free_func(g_free);
    bool has_output = !routing.queries->len;
    for (size_t i = 0; i < routing.distinct->len; i++) {
        struct printer *printer = routing.distinct->pdata[i];
        bool is_derived = g_ptr_array_find(routing.derived, printer, NULL);
        has_output |= printer->writer != NULL;
        if (!printer->has_answer || (!printer->writer && (is_derived || *printer->target == '@')))
            continue;
        if (!printer_finish(printer, error))
            return false;
        if (is_derived)
            g_ptr_array_add(notes, g_strconcat("wrote ", printer->target, NULL));
    }
    if (!has_output && !invocation->report_failed)
        g_ptr_array_add(notes, g_strdup("the data of the default reports was not captured; `nspan "
                                        "info` shows what the file holds"));
    tell_notes(invocation, notes);
    return true;
}

static bool run_stats(struct invocation *invocation, GError **error)
{
    g_autoptr(GPtrArray) extra = invocation_user_reports(invocation, error);
    if (!extra)
        return false;
    if (flag_value(invocation, "help-formats"))
        return describe_formats(flag_value(invocation, "help-formats"), error);
    if (flag_value(invocation, "help-reports"))
        return describe_reports(invocation, flag_value(invocation, "help-reports"), extra, error);
    g_autoptr(GPtrArray) queries = g_ptr_array_new_with_free_func((GDestroyNotify)query_destroy);
    for (size_t i = 0; i < invocation->names->len; i++)
        if (strcmp(invocation->names->pdata[i], "report") == 0 &&
            !query_parse_list(invocation->values->pdata[i], extra, queries, error))
            return false;
    bool is_default = !queries->len;
    for (const char *const *name = default_reports; is_default && *name; name++)
        g_ptr_array_add(queries, query_create(report_find(*name, NULL, NULL)));
    for (size_t i = 0; i < queries->len; i++) {
        struct query *query = queries->pdata[i];
        query->is_optional = is_default;
        if (strstr(query->report->arguments ?: "", "every=") &&
            !flag_to_query(invocation, "every", query, error))
            return false;
        if (strcmp(query->report->name, "stragglers") == 0 &&
            g_strcmp0(flag_value(invocation, "align") ?: "collective", "collective") != 0)
            query_set(query, "by-starts", NULL, NULL);
    }
    return run_queries(invocation, queries, error);
}

static bool run_analyze(struct invocation *invocation, GError **error)
{
    if (flag_value(invocation, "help-formats"))
        return describe_formats(flag_value(invocation, "help-formats"), error);
    if (flag_value(invocation, "help-rules"))
        return describe_rules(flag_value(invocation, "help-rules"), error);
    g_autoptr(GPtrArray) names = flag_list(invocation, "rule");
    g_autoptr(GPtrArray) queries = g_ptr_array_new_with_free_func((GDestroyNotify)query_destroy);
    for (size_t i = 0; i < MAX(names->len, 1); i++) {
        const char *name = paired(names, i, "all");
        g_autofree char *text = g_strconcat("analyze:rule=", name, NULL);
        struct query *query = query_parse(text, NULL, error);
        if (!query)
            return false;
        g_free(query->text);
        query->text = g_strdup(names->len ? name : "findings");
        g_ptr_array_add(queries, query);
    }
    return run_queries(invocation, queries, error);
}

#define NSYS_FLAGS                                                                                \
    {"force-overwrite", NULL, "Replace the files that a base name or '.' as the output leads to", \
     0, FLAG_BOOLEAN},                                                                            \
        {"force-export", NULL, "Accepted for nsys's sake; nspan needs no export"},                \
        {"sqlite", "FILE", "Accepted for nsys's sake; it only sets the base name of -o ."},       \
    {                                                                                             \
        "help-formats", "NAME", "Describe the formats, or one", 0, FLAG_OPTIONAL                  \
    }

#define PAIRING                                                                                 \
    "-r, -f and -o may repeat or hold lists: the nth report goes in the nth format to the nth " \
    "output, and a list that is too short repeats "                                             \
    "its last item. An output is - for stdout, a file with a format's extension, @COMMAND to "  \
    "pipe it (no shell), or a base name for BASE_REPORT.csv, "                                  \
    "where . is the input's."

const struct command stats_command = {
    "stats",
    "FILE...",
    "Run reports: all of `nsys stats`, and more",
    "`nspan reports` lists the reports. With none named, it runs the default set of nsys and skips "
    "what was not captured. " PAIRING,
    "nspan stats run.nsys-rep\nnspan stats run.sqlite -r cuda_gpu_kern_sum:nvtx-name --time "
    "100ms/150ms\nnspan stats run.sqlite -r gaps,longest_calls --limit 5\n"
    "nspan stats run.sqlite -r cuda_gpu_trace -f csv -o .",
    (const struct flag[]){
        {"report", "REPORT[:ARG...]", "The reports to run", 'r'},
        {"report-dir", "FOLDER", "Also look for reports of your own there"},
        {"every", "DURATION", "The bucket of reports that give a time series"},
        NSYS_FLAGS,
        {"help-reports", "NAME", "Describe the reports, one, or ALL in full", 0, FLAG_OPTIONAL},
        {0}},
    TAKES_SELECTION | TAKES_NSYS_FILTERS | TAKES_OUTPUT | TAKES_MANY_FILES,
    run_stats};

const struct command analyze_command = {
    "analyze",
    "FILE...",
    "Findings with advice, ranked by the time at stake",
    "Runs every rule, and sums each for each GPU or call. With -r it lists that rule's 50 worst "
    "occurrences instead; rows=N changes the number. " PAIRING,
    "nspan analyze run.nsys-rep\nnspan analyze run.sqlite -r gpu_gaps:gap=10\nnspan analyze "
    "run.sqlite -r cuda_memcpy_sync:rows=5 -f json",
    (const struct flag[]){{"rule", "RULE[:ARG...]", "The rules to list occurrences of", 'r'},
                          NSYS_FLAGS,
                          {"help-rules", "NAME", "Describe the rules, or one", 0, FLAG_OPTIONAL},
                          {0}},
    TAKES_SELECTION | TAKES_NSYS_FILTERS | TAKES_OUTPUT | TAKES_MANY_FILES,
    run_analyze};
