#include "reports/registry.h"

#include "base/suggest.h"
#include "reports/families.h"

#include <string.h>

static const struct report *const families[] = {
    summary_reports, active_reports,  analyze_reports,   info_reports,       call_reports,
    device_reports,  metric_reports,  nvtx_tree_reports, cpu_reports,        function_reports,
    frame_reports,   generic_reports, rank_reports,      step_reports,       diff_reports,
    pm_reports,      export_reports,  sum_reports,       cuda_trace_reports, call_trace_reports,
    nvtx_reports,    memory_reports,  queue_reports,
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
    for (size_t i = 0; i < G_N_ELEMENTS(families); i++)
        for (const struct report *report = families[i]; report->name; report++)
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

struct query *query_parse(const char *text, const GPtrArray *extra, GError **error)
{
    g_auto(GStrv) parts = g_strsplit(text, ":", -1);
    const struct report *report = report_find(parts[0] ? g_strstrip(parts[0]) : "", extra, error);
    if (!report)
        return NULL;
    owned(query) query = query_create(report);
    for (char **part = parts + 1; *part; part++) {
        char *value = strchr(*part, '=');
        if (value)
            *value++ = '\0';
        if (!query_set(query, g_strstrip(*part), value, error))
            return NULL;
    }
    if (query_argument(query, "base") && query_argument(query, "mangled")) {
        error_set(error, ERROR_USAGE, "%s takes base or mangled, not both", report->name);
        return NULL;
    }
    g_free(query->text);
    query->text = g_strstrip(g_strdup(text));
    return g_steal_pointer(&query);
}

enum reach query_reach(const struct query *query)
{
    return query_argument(query, "nvtx-name") ? MIN(query->report->reach, REACH_LAUNCHES)
                                              : query->report->reach;
}
