/* The kernel page, which `export --to html` writes too. */
#include "server/requests.h"

#include "engine/kernel_answers.h"
#include "output/elements.h"
#include "output/kernel_page.h"

static const struct page_reach every_launch = {NULL};

bool answer_kernels(struct viewer *viewer, json_t *request G_GNUC_UNUSED, struct reply *reply,
                    GError **error)
{
    const struct job *job = viewer->job;
    g_autoptr(GPtrArray) results =
        answer_each_profile(job, viewer->first_selector, "kernel_list", error);
    if (!results)
        return false;
    reply->json = add_element(NULL, "div", NULL, NULL);
    for (size_t i = 0; i < results->len; i++) {
        g_autofree char *name = g_path_get_basename(job_file(job, i)->path);
        if (!job_file(job, i)->has_failed)
            add_kernel_list(reply->json, results->pdata[i], i, results->len > 1 ? name : NULL,
                            &every_launch);
    }
    return true;
}

bool answer_launch_page(struct viewer *viewer, json_t *request, struct reply *reply, GError **error)
{
    int64_t file;
    local(launch_answers) answers = {0};
    if (!field_integer(request, "file", 0, (int64_t)viewer->job->files->len - 1, &file, error) ||
        !field_integer(request, "result", 0, INT32_MAX, &answers.number, error))
        return false;
    answers.file = (size_t)file;
    if (job_file(viewer->job, answers.file)->has_failed)
        return fail(error, ERROR_USAGE, "that file was left out");
    if (!answer_launch(viewer->job, &answers, error))
        return false;
    reply->json = launch_article(&answers, &every_launch);
    return true;
}
