#include "engine/job.h"

#include "engine/choice.h"
#include "import/open.h"

#include <sys/stat.h>

static void clear_file(void *pointer)
{
    struct job_file *file = pointer;
    timeline_destroy(file->timeline);
    trace_destroy(file->trace);
    g_free(file->path);
}

static struct job *create_empty(void)
{
    struct job *job = g_new0(struct job, 1);
    job->files = g_array_new(FALSE, FALSE, sizeof(struct job_file));
    g_array_set_clear_func(job->files, clear_file);
    job->inputs = g_ptr_array_new_with_free_func(g_free);
    job->notes = g_ptr_array_new_with_free_func(g_free);
    return job;
}

static void add_file(struct job *job, const char *path, int64_t mpi_rank)
{
    struct job_file file = {g_strdup(path), NO_VALUE, .mpi_rank = mpi_rank};
    g_array_append_val(job->files, file);
}

struct job *job_create_single(const char *path)
{
    struct job *job = create_empty();
    add_file(job, path, NO_VALUE);
    g_ptr_array_add(job->inputs, g_strdup(path));
    return job;
}

struct job *job_create(char *const *paths, size_t count, struct progress *progress, GError **error)
{
    local(file_choice) choice = {0};
    if (!file_choice_init(&choice, paths, count, progress, error))
        return NULL;
    struct job *job = create_empty();
    job->progress = progress;
    job->knows_mpi_ranks = true;
    for (size_t i = 0; i < choice.chosen->len; i++) {
        const struct chosen_file *file = &g_array_index(choice.chosen, struct chosen_file, i);
        add_file(job, file->path, file->mpi_rank);
        job->knows_mpi_ranks &= file->is_identified;
    }
    g_ptr_array_extend_and_steal(job->inputs, g_steal_pointer(&choice.paths));
    g_ptr_array_extend_and_steal(job->notes, g_steal_pointer(&choice.notes));
    return job;
}

void job_destroy(struct job *job)
{
    if (!job)
        return;
    g_array_unref(job->files);
    g_ptr_array_unref(job->inputs);
    g_ptr_array_unref(job->notes);
    g_free(job);
}

bool job_has_input(const struct job *job, const char *path)
{
    struct stat wanted, input;
    if (stat(path, &wanted) != 0)
        return false;
    for (size_t i = 0; i < job->inputs->len; i++)
        if (stat(job->inputs->pdata[i], &input) == 0 && input.st_dev == wanted.st_dev &&
            input.st_ino == wanted.st_ino)
            return true;
    return false;
}

struct trace *job_trace(const struct job *job, const struct job_file *file, struct trace **opened,
                        GError **error)
{
    if (file->trace)
        return file->trace;
    if (!(*opened = trace_open(file->path, job->progress, error)))
        return NULL;
    trace_shift(*opened, file->shift_ns);
    (*opened)->rank = file->rank;
    return *opened;
}

bool job_fail_file(struct job *job, struct job_file *file, const GError *cause, GError **error)
{
    file->has_failed = true;
    bool has_other = false;
    for (size_t i = 0; i < job->files->len; i++)
        has_other |= !job_file(job, i)->has_failed;
    if (cause->code == ERROR_USAGE || cause->code == ERROR_OUTPUT || !has_other)
        return fail(error, cause->code, "%s", cause->message);
    if (!job->keep_going)
        return fail(error, cause->code, "%s (--keep-going skips such files)", cause->message);
    g_ptr_array_add(job->notes, g_strdup_printf("skipped %s", cause->message));
    return true;
}
