#include "server/loading.h"

#include "server/requests.h"

static bool index_file(void *context, struct job_file *source, struct selection *everything,
                       GError **error G_GNUC_UNUSED)
{
    struct viewer *viewer = context;
    const struct timeline *timeline = source->timeline = timeline_create(everything);
    viewer->files[viewer->file_count++] =
        (struct viewer_file){source,
                             source->trace,
                             timeline->lod,
                             timeline->series,
                             choose_colours(timeline->lod->names),
                             choose_classes(timeline->lod, viewer->classes)};
    viewer->loaded_count++;
    return true;
}

bool viewer_load(struct viewer *viewer, GError **error)
{
    owned(selector) everything = selector_create();
    owned(result) notes = result_create();
    struct visit visit = {"view", {everything}, index_file, viewer};
    need_timeline(&visit.needs);
    need_layout(&visit.needs);
    return engine_visit(viewer->job, &visit, notes, error) &&
           (viewer->layout = describe_layout(viewer, notes, error));
}

static struct viewer *load_realigned(const struct viewer *first, const char *alignment,
                                     GError **error)
{
    owned(job) job = job_create((char **)first->operands->pdata, first->operands->len, NULL, error);
    if (!job)
        return NULL;
    job->alignment = alignment;
    job->per_rank = first->job->per_rank;
    job->keep_going = first->job->keep_going;
    owned(selector) everything = selector_create();
    owned(viewer) viewer = viewer_create(job, everything, first->operands, error);
    if (!viewer || !viewer_load(viewer, error))
        return NULL;
    viewer->own_job = g_steal_pointer(&job);
    viewer->own_selector = g_steal_pointer(&everything);
    viewer_publish(viewer);
    return g_steal_pointer(&viewer);
}

struct viewer *viewer_aligned(struct viewer *first, const char *alignment, GError **error)
{
    if (!*alignment || g_str_equal(alignment, first->job->alignment ?: alignments[0]))
        return first;
    for (size_t i = 0; i < ALIGNMENTS; i++) {
        if (!g_str_equal(alignment, alignments[i]))
            continue;
        pthread_mutex_lock(&first->realigned_lock);
        struct viewer *viewer = first->realigned[i] =
            first->realigned[i] ?: load_realigned(first, i ? alignments[i] : NULL, error);
        pthread_mutex_unlock(&first->realigned_lock);
        return viewer;
    }
    error_set(error, ERROR_USAGE, "'align' must be none, collective, clock or start");
    return NULL;
}
