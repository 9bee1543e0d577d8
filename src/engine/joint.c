#include "engine/joint.h"

#include "engine/notes.h"
#include "engine/plan.h"

struct open_files {
    GArray *files;     /* of struct run_file */
    GPtrArray *opened; /* the traces that are not resident */
    GPtrArray *locks;
};

static void open_files_deinit(struct open_files *open)
{
    for (size_t i = 0; i < open->files->len; i++)
        selection_destroy(g_array_index(open->files, struct run_file, i).selection);
    g_array_unref(open->files);
    g_ptr_array_unref(open->locks);
    g_ptr_array_unref(open->opened);
}

static void unlock(void *lock)
{
    pthread_mutex_unlock(lock);
}

static bool open_file(const struct job *job, const struct job_file *file,
                      const struct needs *declared, struct open_files *open, GError **error)
{
    struct trace *opened = NULL, *trace = job_trace(job, file, &opened, error);
    if (!trace)
        return false;
    if (opened)
        g_ptr_array_add(open->opened, opened);
    pthread_mutex_lock(&trace->lock);
    g_ptr_array_add(open->locks, &trace->lock);
    struct needs needs = *declared;
    plan_apply_flags(&needs, needs.selector, trace);
    /* Events of different files are matched by their place among all of their name. */
    needs.whole |= needs.spans;
    struct run_file own = {plan_select(trace, needs.selector, &needs, error), file->rank};
    if (own.selection)
        g_array_append_val(open->files, own);
    return own.selection;
}

static bool open_all(struct job *job, const struct needs *needs, struct open_files *open,
                     struct result *result, GError **error)
{
    g_autoptr(GError) cause = NULL;
    for (size_t i = 0; i < job->files->len; i++) {
        struct job_file *file = job_file(job, i);
        if (file->has_failed)
            continue;
        g_clear_error(&cause);
        if (open_file(job, file, needs, open, &cause))
            continue;
        if (job->is_resident)
            result_note(result, "skipped %s", cause->message);
        else if (!job_fail_file(job, file, cause, error))
            return false;
    }
    if (!open->files->len)
        g_propagate_error(error, g_steal_pointer(&cause));
    return open->files->len;
}

struct result *answer_jointly(struct job *job, struct request *request, const struct query *query,
                              GError **error)
{
    struct needs needs = {request->selector};
    query->report->declare(&needs, query);
    local(open_files) open = {g_array_new(FALSE, FALSE, sizeof(struct run_file)),
                              g_ptr_array_new_with_free_func((GDestroyNotify)trace_destroy),
                              g_ptr_array_new_with_free_func(unlock)};
    owned(result) result = result_create();
    if (!open_all(job, &needs, &open, result, error))
        return NULL;
    const struct run_file *files = (const struct run_file *)open.files->data;
    struct run run = {query,  files->selection->trace, files->selection,
                      result, .files = files,          open.files->len};
    g_autoptr(GError) cause = NULL;
    result->is_captured = query->report->run(&run, &cause);
    result_add_status(result, NULL, status_of(cause));
    for (const struct run_file *file = files; file < files + open.files->len; file++) {
        if (!trace_check(file->selection->trace, error) ||
            (request->absences && !absences_see(request->absences, file->selection->trace, error)))
            return NULL;
        note_reading(file->selection, &needs, result);
        if (needs.checks_health)
            note_health(file->selection, file->rank, result);
        if (file->selection->has_window)
            intervals_include(&request->windows, &file->selection->window);
    }
    if (!cause)
        note_idle_flags(request->selector, needs.aspects, query->report->name, result);
    else if (cause->code == ERROR_NOT_CAPTURED)
        result_note(result, "%s", cause->message);
    else
        result->failure = g_steal_pointer(&cause);
    return g_steal_pointer(&result);
}
