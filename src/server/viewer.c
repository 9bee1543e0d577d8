#include "server/viewer.h"

const char *const alignments[ALIGNMENTS] = {"none", "collective", "clock", "start"};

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

struct viewer *viewer_create(struct job *job, const struct selector *selector,
                             const GPtrArray *operands, GError **error)
{
    owned(viewer) viewer = g_new(struct viewer, 1);
    *viewer = (struct viewer){job,
                              operands,
                              selector,
                              state_job(job, operands),
                              .files = g_new0(struct viewer_file, job->files->len),
                              .classes = g_ptr_array_new(),
                              .states_lock = PTHREAD_MUTEX_INITIALIZER,
                              .realigned_lock = PTHREAD_MUTEX_INITIALIZER,
                              .load_lock = PTHREAD_MUTEX_INITIALIZER,
                              .loaded = PTHREAD_COND_INITIALIZER,
                              .loop_lock = PTHREAD_MUTEX_INITIALIZER};
    job->progress = job->progress ?: &viewer->own_progress;
    return engine_open(job, selector, error) ? g_steal_pointer(&viewer) : NULL;
}

void viewer_destroy(struct viewer *viewer)
{
    if (!viewer)
        return;
    for (size_t i = 0; i < viewer->file_count; i++) {
        g_free(viewer->files[i].colours);
        g_free(viewer->files[i].classes);
    }
    for (size_t i = 0; i < ALIGNMENTS; i++)
        viewer_destroy(viewer->realigned[i]);
    gpu_states_deinit(&viewer->states);
    job_destroy(viewer->own_job);
    selector_destroy(viewer->own_selector);
    g_ptr_array_unref(viewer->classes);
    json_decref(viewer->layout);
    marked_loop_destroy(viewer->loop);
    g_ptr_array_unref(viewer->file_words);
    g_free(viewer->files);
    g_free(viewer);
}

void viewer_publish(struct viewer *viewer)
{
    pthread_mutex_lock(&viewer->load_lock);
    viewer->is_ready = true;
    pthread_cond_broadcast(&viewer->loaded);
    pthread_mutex_unlock(&viewer->load_lock);
}
