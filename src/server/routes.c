/* Which function answers which request. */
#include "server/routes.h"

#include "server/loading.h"
#include "server/requests.h"

#include <string.h>

/** So that the page has the layout as soon as there is one. */
static void wait_a_moment(struct viewer *viewer)
{
    enum { PATIENCE_US = 100000 };
    int64_t until_us = g_get_real_time() + PATIENCE_US;
    pthread_mutex_lock(&viewer->load_lock);
    if (!viewer->is_ready)
        pthread_cond_timedwait(&viewer->loaded, &viewer->load_lock,
                               &(struct timespec){until_us / 1000000, until_us % 1000000 * 1000});
    pthread_mutex_unlock(&viewer->load_lock);
}

static json_t *describe_status(struct viewer *viewer, bool is_ready)
{
    /* Jansson marks a value while it copies or encodes it, so threads cannot share one. */
    pthread_mutex_lock(&viewer->load_lock);
    json_t *layout = is_ready ? json_deep_copy(viewer->layout) : NULL;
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
        {"viewport", answer_viewport},
        {"overview", answer_overview},
        {"span", answer_span},
        {"details", answer_details},
        {"search", answer_search},
        {"neighbour", answer_neighbour},
        {"hits", answer_hits},
        {"states", answer_states},
        {"statistics", answer_statistics},
        {"report", answer_report},
        {"path", answer_path},
        {"iterations", answer_iterations},
        {"unknown", answer_unknown},
        {"kernels", answer_kernels},
        {"launch", answer_launch_page},
    };
    struct viewer *viewer = context;
    bool is_status = strcmp(name, "status") == 0;
    if (is_status)
        wait_a_moment(viewer);
    bool is_ready = viewer->is_ready;
    if (is_ready && !(viewer = viewer_aligned(viewer, field_text(request, "align"), error)))
        return false;
    if (is_status) {
        reply->json = describe_status(viewer, is_ready);
        return true;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(requests); i++)
        if (strcmp(name, requests[i].name) == 0)
            return is_ready ? requests[i].answer(viewer, request, reply, error)
                            : fail(error, ERROR_USAGE, "the capture is still loading");
    return false;
}
