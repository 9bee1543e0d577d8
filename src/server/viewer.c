#include "server/requests.h"

#include <string.h>

static GPtrArray *state_job(const struct job *job, const GPtrArray *operands)
{
    GPtrArray *words = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < operands->len; i++) {
        const char *path = operands->pdata[i];
        g_ptr_array_add(words, g_strconcat(*path == '-' ? "./" : "", path, NULL));
    }
    if (job->alignment) {
        g_ptr_array_add(words, g_strdup("--align"));
        g_ptr_array_add(words, g_strdup(job->alignment));
    }
    if (job->per_rank)
        g_ptr_array_add(words, g_strdup("--per-rank"));
    return words;
}

struct viewer *viewer_create(struct job *job, const GPtrArray *operands, GError **error)
{
    if (!job_prepare(job, error))
        return NULL;
    owned(viewer) viewer = g_new(struct viewer, 1);
    *viewer = (struct viewer){job,
                              state_job(job, operands),
                              .files = g_new0(struct viewer_file, job->files->len),
                              .load_lock = PTHREAD_MUTEX_INITIALIZER,
                              .loaded = PTHREAD_COND_INITIALIZER,
                              .tally_lock = PTHREAD_MUTEX_INITIALIZER,
                              .tallies = tallies_create(),
                              .trace_lock = PTHREAD_MUTEX_INITIALIZER};
    job->progress = job->progress ?: &viewer->own_progress;
    for (size_t i = 0; i < job->files->len; i++) {
        struct job_file *source = job_file(job, i);
        if (source->has_failed)
            continue;
        g_autoptr(GError) cause = NULL;
        struct trace *trace = job_open(job, source, &cause);
        if (trace)
            viewer->files[viewer->file_count++] = (struct viewer_file){source, trace};
        else if (!job_fail_file(job, source, cause, error))
            return NULL;
    }
    return g_steal_pointer(&viewer);
}

static void close_file(struct viewer_file *file)
{
    g_clear_pointer(&file->series, g_ptr_array_unref);
    lod_names_destroy(file->folded);
    lod_destroy(file->lod);
    trace_destroy(file->trace);
    g_free(file->colours);
    *file = (struct viewer_file){0};
}

void viewer_destroy(struct viewer *viewer)
{
    if (!viewer)
        return;
    g_ptr_array_unref(viewer->tallies);
    for (size_t i = 0; i < viewer->file_count; i++)
        close_file(&viewer->files[i]);
    json_decref(viewer->layout);
    g_ptr_array_unref(viewer->file_words);
    g_free(viewer->files);
    g_free(viewer);
}

static bool load_file(struct viewer_file *file, GError **error)
{
    file->lod = lod_create(file->trace);
    file->series = lod_series_create_all(file->trace, file->lod);
    file->colours = choose_colours(file->lod->names);
    return trace_check(file->trace, error);
}

bool viewer_load(struct viewer *viewer, GError **error)
{
    size_t kept = 0;
    for (size_t i = 0; i < viewer->file_count; i++, viewer->loaded_count++) {
        struct viewer_file file = viewer->files[i];
        viewer->files[i] = (struct viewer_file){0};
        g_autoptr(GError) cause = NULL;
        if (load_file(&file, &cause)) {
            viewer->files[kept++] = file;
            continue;
        }
        struct job_file *source = file.source;
        close_file(&file);
        if (!job_fail_file(viewer->job, source, cause, error))
            return false;
    }
    viewer->file_count = kept;
    viewer->layout = describe_layout(viewer, error);
    return viewer->layout != NULL;
}

void viewer_publish(struct viewer *viewer)
{
    pthread_mutex_lock(&viewer->load_lock);
    viewer->is_ready = true;
    pthread_cond_broadcast(&viewer->loaded);
    pthread_mutex_unlock(&viewer->load_lock);
}

/** Waits a moment for the layout, so that the page has it as soon as there is one. */
static json_t *describe_status(struct viewer *viewer)
{
    enum { PATIENCE_US = 100000 };
    int64_t until_us = g_get_real_time() + PATIENCE_US;
    pthread_mutex_lock(&viewer->load_lock);
    if (!viewer->is_ready)
        pthread_cond_timedwait(&viewer->loaded, &viewer->load_lock,
                               &(struct timespec){until_us / 1000000, until_us % 1000000 * 1000});
    /* Jansson marks a value while it copies or encodes it, so threads cannot share one. */
    json_t *layout = viewer->is_ready ? json_deep_copy(viewer->layout) : NULL;
    pthread_mutex_unlock(&viewer->load_lock);
    double done = (double)viewer->job->progress->done, total = (double)viewer->job->progress->total;
    double files = (double)viewer->loaded_count + (done < total ? done / total : total > 0);
    return json_pack("{s:o?, s:f}", "layout", layout, "progress",
                     MIN(1, files / viewer->job->files->len));
}

bool viewer_answer(void *context, const char *name, json_t *request, struct reply *reply,
                   GError **error)
{
    static const struct {
        const char *name;
        request_handler *answer;
    } requests[] = {
        {"viewport", answer_viewport}, {"overview", answer_overview},
        {"span", answer_span},         {"details", answer_details},
        {"search", answer_search},     {"statistics", answer_statistics},
        {"report", answer_report},
    };
    struct viewer *viewer = context;
    if (strcmp(name, "status") == 0) {
        reply->json = describe_status(viewer);
        return true;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(requests); i++)
        if (strcmp(name, requests[i].name) == 0)
            return viewer->is_ready ? requests[i].answer(viewer, request, reply, error)
                                    : fail(error, ERROR_USAGE, "the capture is still loading");
    return false;
}
