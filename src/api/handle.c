#include "api/handle.h"

#include "api/errors.h"
#include "api/progress.h"
#include "api/results.h"
#include "engine/engine.h"
#include "engine/ranks.h"

const char *nspan_version(void)
{
    return NSPAN_VERSION;
}

static struct nspan_trace *create_handle(void)
{
    struct nspan_trace *trace = g_new0(struct nspan_trace, 1);
    trace->options = flag_values_init();
    trace->selection = flag_values_init();
    trace->failures = g_array_new(FALSE, FALSE, sizeof(bool));
    return trace;
}

void nspan_close(struct nspan_trace *trace)
{
    if (!trace)
        return;
    job_destroy(trace->job);
    flag_values_deinit(&trace->options);
    flag_values_deinit(&trace->selection);
    g_array_unref(trace->failures);
    g_free(trace);
}

DEFINE_GUARD(nspan_trace, nspan_close)

static bool prepare_job(struct nspan_trace *trace, GError **error)
{
    struct job *job = trace->job;
    job->progress = &trace->progress;
    job->alignment = flag_values_get(&trace->options, "align");
    job->per_rank = flag_values_get(&trace->options, "per-rank");
    job->keep_going = flag_values_get(&trace->options, "keep-going");
    owned(selector) selector = selector_of(&trace->selection, error);
    if (!selector || !(job->files->len == 1 ? engine_open : rank_files)(job, selector, error))
        return false;
    for (size_t i = 0; i < job->files->len; i++)
        g_array_append_val(trace->failures, job_file(job, i)->has_failed);
    trace->note_count = job->notes->len;
    return true;
}

struct nspan_trace *nspan_open(const char *path, char **error)
{
    if (!IS_GIVEN(path))
        return NULL;
    g_autoptr(GError) cause = NULL;
    owned(nspan_trace) trace = create_handle();
    trace->job = job_create_single(path);
    if (prepare_job(trace, &cause))
        return g_steal_pointer(&trace);
    pass_on(cause, error);
    return NULL;
}

static bool open_paths(struct nspan_trace *trace, const char *const *paths,
                       const struct nspan_option *options, GError **error)
{
    if (!*paths)
        return fail(error, ERROR_USAGE, "the list of captures is empty");
    if (!sort_options(options, "open", "align=HOW per-rank keep-going report-dir=FOLDER...",
                      &trace->options, &trace->selection, error))
        return false;
    trace->job =
        job_create((char *const *)paths, g_strv_length((char **)paths), &trace->progress, error);
    return trace->job && prepare_job(trace, error);
}

struct nspan_trace *nspan_open_many(const char *const *paths, const struct nspan_option *options,
                                    struct nspan_progress *progress, char **error)
{
    if (!IS_GIVEN(paths))
        return NULL;
    g_autoptr(GError) cause = NULL;
    owned(nspan_trace) trace = create_handle();
    progress_attach(progress, &trace->progress, NULL);
    bool ok = open_paths(trace, paths, options, &cause);
    if (progress_detach(progress, error))
        return NULL;
    pass_on(cause, error);
    return ok ? g_steal_pointer(&trace) : NULL;
}

bool handle_prepare(struct nspan_trace *trace, GError **error)
{
    struct job_file *file = job_file(trace->job, 0);
    return !trace->job->is_resident || job_trace(trace->job, file, &file->trace, error);
}

void handle_recover(struct nspan_trace *trace, bool was_cancelled)
{
    for (size_t i = 0; i < trace->job->files->len; i++) {
        struct job_file *file = job_file(trace->job, i);
        file->has_failed = g_array_index(trace->failures, bool, i);
        if (file->trace && (file->trace->error || was_cancelled))
            g_clear_pointer(&file->trace, trace_destroy);
    }
    g_ptr_array_set_size(trace->job->notes, (int)trace->note_count);
}

void handle_add_notes(const struct nspan_trace *trace, struct result *result)
{
    add_skipped_files(trace->job, result);
    for (size_t i = 0; i < trace->job->notes->len; i++)
        result_note(result, "%s", (const char *)trace->job->notes->pdata[i]);
}

struct nspan_result *nspan_files(const struct nspan_trace *trace, char **error)
{
    static const struct column columns[] = {
        {"rank", COLUMN_ID}, {"path", COLUMN_TEXT}, {"shift_ns", COLUMN_DURATION}, {0}};
    if (!IS_GIVEN(trace))
        return NULL;
    struct result *result = result_create();
    struct table *table =
        result_add_table(result, &(struct table_spec){"files", .columns = columns});
    for (size_t i = 0; i < trace->job->files->len; i++) {
        const struct job_file *file = job_file(trace->job, i);
        if (!file->has_failed)
            TABLE_ADD(table, integer_cell(file->rank), text_cell(file->path),
                      integer_cell(file->shift_ns));
    }
    result->is_captured = true;
    handle_add_notes(trace, result);
    return publish_result(result, false);
}

bool nspan_select(struct nspan_trace *trace, const char *flag, const char *value, char **error)
{
    if (!IS_GIVEN(trace) || !IS_GIVEN(flag))
        return false;
    g_autoptr(GError) cause = NULL;
    /* On a copy first, so that a flag which is refused changes nothing. */
    local(flag_values) tried = flag_values_copy(&trace->selection);
    owned(selector) selector =
        add_selection_flag(&tried, flag, value, &cause) ? selector_of(&tried, &cause) : NULL;
    pass_on(cause, error);
    return selector && add_selection_flag(&trace->selection, flag, value, NULL);
}

void nspan_select_all(struct nspan_trace *trace)
{
    if (!trace)
        return;
    flag_values_deinit(&trace->selection);
    trace->selection = flag_values_init();
}
