#include "reports/registry.h"

#include "base/suggest.h"

#include <string.h>

/* Each file's list ends with a NULL name. */
#define REPORTS(list) extern const struct report list[];
#include "reports/list.h"
#undef REPORTS

static const struct report *const lists[] = {
#define REPORTS(list) list,
#include "reports/list.h"
#undef REPORTS
};

const char *const default_reports[] = {
    "nvtx_sum",
    "osrt_sum",
    "cuda_api_sum",
    "cuda_gpu_kern_sum",
    "cuda_gpu_mem_time_sum",
    "cuda_gpu_mem_size_sum",
    "openmp_sum",
    "opengl_khr_range_sum",
    "opengl_khr_gpu_range_sum",
    "vulkan_marker_sum",
    "vulkan_gpu_marker_sum",
    "dx11_pix_sum",
    "dx12_gpu_marker_sum",
    "dx12_pix_sum",
    "wddm_queue_sum",
    "um_sum",
    "um_total_sum",
    "um_cpu_page_faults_sum",
    "openacc_sum",
    NULL,
};

const struct report *report_at(size_t index)
{
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        for (const struct report *report = lists[i]; report->name; report++)
            if (index-- == 0)
                return report;
    return NULL;
}

static bool is_called(const struct report *report, const char *name, struct suggestion *near)
{
    g_auto(GStrv) aliases = g_strsplit(report->aliases ? report->aliases : "", " ", -1);
    if (!report->is_unlisted)
        suggestion_offer(near, report->name);
    return strcmp(report->name, name) == 0 || g_strv_contains((const char *const *)aliases, name);
}

const struct report *report_find(const char *name, const GPtrArray *extra, GError **error)
{
    local(suggestion) near = {name};
    const struct report *report;
    for (size_t i = 0; (report = report_at(i)); i++)
        if (is_called(report, name, &near))
            return report;
    for (size_t i = 0; extra && i < extra->len; i++)
        if (is_called(extra->pdata[i], name, &near))
            return extra->pdata[i];
    error_set(error, ERROR_USAGE, "there is no report '%s'; %s", name,
              suggestion_phrase(&near, "`nspan reports` lists them"));
    return NULL;
}

static int compare_places(const void *a, const void *b)
{
    return (*(const struct tab *const *)a)->place - (*(const struct tab *const *)b)->place;
}

GPtrArray *report_tabs(void)
{
    GPtrArray *tabs = g_ptr_array_new();
    for (size_t i = 0; report_at(i); i++)
        for (const struct tab *tab = report_at(i)->tabs; tab && tab->id; tab++)
            g_ptr_array_add(tabs, (void *)tab);
    g_ptr_array_sort(tabs, compare_places);
    return tabs;
}
