#include "reports/overview/summary.h"

#include "reports/status.h"

/** A table needs spans of one of `kinds`, and of one of `also` if that is given. */
static const struct {
    enum summary_table table;
    uint64_t kinds, also;
} sources[] = {
    {SUMMARY_VERDICT, LAUNCH_KIND_BITS},
    {SUMMARY_GPUS, GPU_KIND_BITS},
    {SUMMARY_UNUSED_GPUS, BIT(KIND_KERNEL) | BIT(KIND_GRAPH)},
    {SUMMARY_THREADS, BIT(KIND_API)},
    {SUMMARY_BLOCKING, BIT(KIND_API)},
    {SUMMARY_KERNELS, BIT(KIND_KERNEL)},
    {SUMMARY_GPU_WORK, GPU_KIND_BITS},
    {SUMMARY_CLASSES, GPU_KIND_BITS},
    {SUMMARY_COPIES, BIT(KIND_MEMCPY)},
    {SUMMARY_CALLS, BIT(KIND_API)},
    {SUMMARY_RANGES, BIT(KIND_NVTX)},
    {SUMMARY_FOLDED_RANGES, BIT(KIND_NVTX)},
    {SUMMARY_RANGE_WORK, BIT(KIND_NVTX), GPU_KIND_BITS},
    {SUMMARY_GAPS, GPU_KIND_BITS},
    {SUMMARY_FINDINGS, LAUNCH_KIND_BITS | BIT(KIND_DX12)},
};

void summarise_statuses(struct run *run)
{
    for (size_t i = 0; i < G_N_ELEMENTS(sources); i++) {
        enum status status = status_of_kinds(run, sources[i].kinds);
        if (status == STATUS_CAPTURED && sources[i].also)
            status = status_of_kinds(run, sources[i].also);
        result_add_status(run->result, summary_tables[sources[i].table].name, status);
    }
    const GPtrArray *counters = trace_counters(run->trace);
    bool has_metrics = false;
    for (size_t i = 0; i < counters->len; i++)
        has_metrics |= ((struct counter *)counters->pdata[i])->source == COUNTER_GPU;
    result_add_status(run->result, summary_tables[SUMMARY_METRICS].name,
                      status_of_topic(run, TOPIC_GPU_METRICS, has_metrics));
}
