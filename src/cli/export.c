#include "cli/printer.h"

#include "base/suggest.h"
#include "base/text.h"
#include "cli/export_flags.h"
#include "cli/export_kernels.h"
#include "cli/progress.h"
#include "engine/database.h"
#include "engine/kernel_answers.h"
#include "engine/unaligned.h"
#include "output/page.h"
#include "output/perfetto.h"
#include "reports/parse.h"

#include <string.h>

struct export
{
    struct invocation *invocation;
    struct job *job;
    const char *target; /* with its arguments: "folded:gpu" */
    struct destination *destination;
};

static bool survey_for_perfetto(void *perfetto, struct job_file *file G_GNUC_UNUSED,
                                struct selection *selection, GError **error G_GNUC_UNUSED)
{
    perfetto_survey(perfetto, selection);
    return true;
}

static bool add_to_perfetto(void *perfetto, struct job_file *file, struct selection *selection,
                            GError **error G_GNUC_UNUSED)
{
    /* A lone file is read only once. */
    if (file->rank == NO_VALUE)
        perfetto_survey(perfetto, selection);
    perfetto_add(perfetto, selection, file->rank);
    return true;
}

static bool wants_path(const struct export *export)
{
    return !flag_value(export->invocation, "no-path");
}

/** The path can have millions of pieces, so they go to the document as they come. */
struct path_audience {
    struct audience audience;
    struct sink *track;
    struct result *notes;
};

static struct sink *path_stream(struct audience *audience, size_t query G_GNUC_UNUSED)
{
    return ((struct path_audience *)audience)->track;
}

static void take_notes(struct result *notes, const GPtrArray *texts, const char *prefix)
{
    for (size_t i = 0; i < texts->len; i++)
        if (g_str_has_prefix(texts->pdata[i], prefix))
            result_note(notes, "%s", (const char *)texts->pdata[i]);
}

static bool deliver_path(struct audience *audience, size_t query G_GNUC_UNUSED,
                         struct result **result, GError **error G_GNUC_UNUSED)
{
    const struct path_audience *own = (struct path_audience *)audience;
    result_send(*result, false, own->track);
    if ((*result)->is_captured)
        take_notes(own->notes, (*result)->notes, "");
    return true;
}

/** The spans are worth having even if the path fails. */
static void add_path(const struct export *export, struct perfetto *perfetto, struct result *notes)
{
    owned(query) query = query_parse("path_trace", NULL, NULL);
    local(request) request = {export->invocation->selector, &query, 1};
    struct path_audience audience = {{path_stream, deliver_path}, perfetto_path(perfetto), notes};
    g_autoptr(GError) cause = NULL;
    if (!engine_run(export->job, &request, &audience.audience, &cause))
        result_note(notes, "the critical path is missing or incomplete: %s", cause->message);
}

static bool write_perfetto(const struct export *export, GError **error)
{
    owned(perfetto) perfetto =
        perfetto_create(export->destination->file, flag_value(export->invocation, "counters"));
    struct visit visit = {"export", {export->invocation->selector}, survey_for_perfetto, perfetto};
    need_perfetto(perfetto, &visit.needs);
    owned(result) notes = result_create();
    if (export->job->files->len > 1 && !engine_visit(export->job, &visit, notes, error))
        return false;
    visit.see = add_to_perfetto;
    if (!engine_visit(export->job, &visit, notes, error))
        return false;
    if (wants_path(export))
        add_path(export, perfetto, notes);
    perfetto_finish(perfetto, notes);
    tell_notes(export->invocation, notes->notes);
    return true;
}

static bool write_folded(const struct export *export, GError **error)
{
    owned(query) query = query_parse(export->target, NULL, error);
    owned(result) result =
        query ? engine_answer(export->job, export->invocation->selector, query, error) : NULL;
    if (!result)
        return false;
    if (!result->is_captured)
        return fail(error, ERROR_INPUT, "there are no stacks to write: %s",
                    (const char *)result->notes->pdata[0]);
    tell_notes(export->invocation, result->notes);
    const struct table *table = result->tables->pdata[0];
    g_autoptr(GString) line = g_string_new(NULL);
    for (size_t row = 0; row < table->row_count; row++) {
        g_string_truncate(line, 0);
        if (table->has_rank)
            g_string_printf(line, "rank %" G_GINT64_FORMAT ";", table_cell(table, row, 0).integer);
        append_printable(line, table_get(table, row, "stack").text, "");
        fprintf(export->destination->file, "%s %" G_GINT64_FORMAT "\n", line->str,
                table_get(table, row, "weight").integer);
    }
    return true;
}

/** Adds how far --align moved each file. NULL without that flag. */
static const struct table *add_shifts(const struct job *job, struct result *result)
{
    static const struct column columns[] = {
        {"rank", COLUMN_ID}, {"shift_ns", COLUMN_DURATION, .flags = SIGNED}, {0}};
    if (!job->alignment || job->files->len < 2)
        return NULL;
    struct table *table = result_add_table(
        result, &(struct table_spec){"shifts", "How the ranks were aligned", NULL, columns});
    table_set_caption(table, "--align %s added these to the times in each rank's file.",
                      job->alignment);
    for (size_t i = 0; i < job->files->len; i++)
        if (!job_file(job, i)->has_failed)
            TABLE_ADD(table, integer_cell(job_file(job, i)->rank),
                      integer_cell(job_file(job, i)->shift_ns));
    return table;
}

/** A page is read far from the terminal, so it has every note, the weightiest first. */
static void gather_notes(const struct job *job, const GPtrArray *results, struct result *notes)
{
    if (unaligned_warning(job))
        result_note(notes, "%s", unaligned_warning(job));
    for (const char *const *start = (const char *[]){"aligned by ", "left out ", "skipped ", NULL};
         *start; start++)
        take_notes(notes, job->notes, *start);
    for (size_t i = 0; i < results->len; i++) {
        const struct result *result = results->pdata[i];
        /* The summary, which is first, already says what was not captured. */
        if (i == 0 || result->is_captured)
            take_notes(notes, result->notes, "");
    }
    take_notes(notes, job->notes, "");
}

static char *page_title(const GPtrArray *operands)
{
    g_autofree char *first = g_path_get_basename(operands->pdata[0]);
    return operands->len > 1 ? g_strdup_printf("%s and %u more", first, operands->len - 1)
                             : g_steal_pointer(&first);
}

static bool write_page(const struct export *export, GError **error)
{
    if (job_is_of_profiles(export->job))
        return write_kernel_page(export->invocation, export->job, export->destination->file, error);
    owned(query) summary = query_parse("summary", NULL, NULL);
    owned(query) series = query_parse("busy_series", NULL, NULL);
    owned(query) findings = query_parse("analyze", NULL, NULL);
    owned(query) why = query_parse("why", NULL, NULL);
    summary->limit = findings->limit = 10;
    if (!files_to_query(export->invocation, summary, error))
        return false;
    local(request)
        request = {export->invocation->selector, (struct query *[]){summary, series, findings, why},
                   wants_path(export) ? 4 : 3};
    g_autoptr(GPtrArray) results = engine_answers(export->job, &request, error);
    if (!results)
        return false;
    if (((const struct result *)results->pdata[0])->is_of_profiles)
        return fail(error, ERROR_USAGE,
                    "a page shows either .ncu-rep files or other captures; export them apart");
    owned(result) own = result_create();
    gather_notes(export->job, results, own);
    tell_notes(export->invocation, own->notes);
    g_autofree char *title = page_title(export->invocation->operands);
    g_autoptr(GString) page = render_page(&(struct page_contents){
        title, export->invocation->selector->words, own->notes, results->pdata[0],
        results->pdata[1], results->pdata[2], wants_path(export) ? results->pdata[3] : NULL,
        add_shifts(export->job, own)});
    fwrite(page->str, 1, page->len, export->destination->file);
    return true;
}

static bool copy_tables(void *context, struct job_file *file G_GNUC_UNUSED,
                        struct selection *selection, GError **error)
{
    const struct destination *destination = context;
    return database_write(selection, destination->partial_path, destination->name, error);
}

static bool write_database(const struct export *export, GError **error)
{
    if (export->job->files->len > 1)
        return fail(error, ERROR_USAGE,
                    "the export's schema holds one capture; run --to sqlite on each file");
    if (!export->destination->partial_path)
        return fail(error, ERROR_USAGE, "a database cannot go to a pipe; give -o FILE");
    struct visit visit = {
        "export", {export->invocation->selector}, copy_tables, export->destination};
    need_database(&visit.needs);
    owned(result) notes = result_create();
    if (!engine_visit(export->job, &visit, notes, error))
        return false;
    tell_notes(export->invocation, notes->notes);
    return true;
}

static const struct exporter {
    const char *name;
    bool (*write)(const struct export *export, GError **error);
} exporters[] = {{"perfetto", write_perfetto},
                 {"folded", write_folded},
                 {"sqlite", write_database},
                 {"html", write_page}};

static const struct exporter *find_exporter(const char *target, GError **error)
{
    g_autofree char *name =
        g_strndup(target, g_str_has_prefix(target, "folded:") ? strlen("folded") : strlen(target));
    local(suggestion) near = {name};
    for (size_t i = 0; i < G_N_ELEMENTS(exporters); i++) {
        if (strcmp(name, exporters[i].name) == 0)
            return &exporters[i];
        suggestion_offer(&near, exporters[i].name);
    }
    error_set(error, ERROR_USAGE, "--to: there is no target '%s'; %s", name,
              suggestion_phrase(&near, "choose from perfetto, folded, sqlite and html"));
    return NULL;
}

static bool run_export(struct invocation *invocation, GError **error)
{
    if (!expect_operands(invocation, 1, SIZE_MAX, error))
        return false;
    const char *target;
    g_autofree char *output = choose_export(invocation, &target, error);
    if (!output)
        return false;
    const struct exporter *exporter = find_exporter(target, error);
    owned(job) job =
        exporter ? invocation_job(invocation, 0, invocation->operands->len, error) : NULL;
    owned(destination) destination =
        job && check_not_input(job, output, error) ? destination_open(output, error) : NULL;
    if (!destination)
        return false;
    if (!destination->partial_path)
        progress_stop();
    bool ok = exporter->write(&(struct export){invocation, job, target, destination}, error);
    tell_notes(invocation, job->notes);
    return ok && destination_finish(destination, 0, error);
}

const struct command export_command = {
    "export",
    "FILE...",
    "Write the selection for Perfetto, as folded stacks, as SQLite or as a page",
    "perfetto is JSON with tracks, nested ranges, counters, launch arrows and the critical path. "
    "folded is for "
    "flamegraph.pl and speedscope: folded:cpu gives CPU samples, "
    "folded:gpu GPU time by NVTX path. sqlite has the schema of `nsys export`. html is one page "
    "with the verdict of `why`, the summary, charts and findings, or for an .ncu-rep the viewer's "
    "kernel page. The captured "
    "environment is never written.",
    "nspan export run.nsys-rep --to perfetto -o run.json --time 100ms/150ms\nnspan export "
    "run.sqlite "
    "--to folded:gpu -o gpu.folded\n"
    "nspan export run.nsys-rep --to sqlite -o copy.sqlite\nnspan export run.sqlite --to html -o "
    "run.html",
    (const struct flag[]){
        {"to", "TARGET", "perfetto, folded[:cpu|:gpu], sqlite or html"},
        {"output", "FILE", "Where to write; - is stdout", 'o'},
        {"no-path", NULL,
         "Leave out the critical path, for which all files are held in memory at once"},
        {"counters", NULL,
         "For perfetto: keep the counters that --kind, --track or --name leave out"},
        NSYS_EXPORT_FLAGS,
        {0}},
    TAKES_SELECTION | TAKES_NSYS_FILTERS | TAKES_MANY_FILES,
    run_export};
