/* The rules, and how each puts its findings into words. */
#include "analysis/rules/rules.h"

#include "analysis/gpu/busy.h"
#include "analysis/host/calls.h"
#include "base/units.h"
#include "model/launches.h"
#include "model/order.h"

#include <inttypes.h>

const struct rule_limits default_rule_limits = {
    .gap = 500000000, .threshold = 50, .chunks = 30, .tiny = 5000};

#define STAKE readable_duration((double)finding->at_stake).text
#define DETAIL readable_duration((double)finding->detail).text
#define COUNT readable_count(finding->count).text, finding->count == 1 ? "" : "s"

static char *blocking_evidence(const struct finding *finding, const char *name)
{
    return g_strdup_printf("%s blocked for %s in %s call%s, %s of it behind earlier GPU work.",
                           name, STAKE, COUNT, DETAIL);
}

static char *memory_evidence(const struct finding *finding, const char *name)
{
    return g_strdup_printf("%s took %s in %s call%s.", name, STAKE, COUNT);
}

static char *gap_evidence(const struct finding *finding, const char *name G_GNUC_UNUSED)
{
    return g_strdup_printf("GPU %" PRId64
                           " was idle for %s in %s long gap%s between its operations.",
                           finding->gpu, STAKE, COUNT);
}

static char *utilisation_evidence(const struct finding *finding, const char *name G_GNUC_UNUSED)
{
    double length = (double)finding->at_stake + (double)finding->detail;
    return g_strdup_printf("GPU %" PRId64 " was in use for only %s%% of %s, in %s period%s.",
                           finding->gpu,
                           decimal_rounded(100 * (double)finding->detail / length, 1).text,
                           readable_duration(length).text, COUNT);
}

static char *launch_evidence(const struct finding *finding, const char *name G_GNUC_UNUSED)
{
    return g_strdup_printf("GPU %" PRId64 " waited %s for %s operation%s that the CPU had not "
                           "launched yet, and worked for %s in between.",
                           finding->gpu, STAKE, COUNT, DETAIL);
}

static char *tiny_evidence(const struct finding *finding, const char *name)
{
    enum { SHOWN_CHARACTERS = 80 };
    g_autofree char *shown =
        g_utf8_substring(name, 0, MIN(g_utf8_strlen(name, -1), SHOWN_CHARACTERS));
    return g_strdup_printf(
        "%s tiny kernel%s on GPU %" PRId64
        " ran for %s on average and cost %s to launch in all: %s%s",
        COUNT, finding->gpu,
        readable_duration((double)(finding->at_stake - finding->detail) / (double)finding->count)
            .text,
        DETAIL, shown, g_str_equal(shown, name) ? "" : "...");
}

static char *communication_evidence(const struct finding *finding, const char *name G_GNUC_UNUSED)
{
    return g_strdup_printf("GPU %" PRId64
                           " ran NCCL kernels and no computation for %s, in %s period%s.",
                           finding->gpu, STAKE, COUNT);
}

const struct rule rules[] = {
    {"cuda_memcpy_async", "Asynchronous copies that block because their memory is pageable",
     BIT(KIND_API), search_pageable_async_copies, blocking_evidence,
     "These copies use pageable memory, so they are not asynchronous. Allocate the host buffer "
     "with cudaMallocHost, or pin it."},
    {"cuda_memcpy_sync", "Copies that block the CPU", BIT(KIND_API), search_synchronous_copies,
     blocking_evidence,
     "Copy from pinned memory with cudaMemcpyAsync, and wait only where the data is needed."},
    {"cuda_memset_sync", "Memsets that can block the CPU", BIT(KIND_API),
     search_synchronous_memsets, blocking_evidence,
     "Queue it on the stream that uses the memory, with cudaMemsetAsync."},
    {"cuda_api_sync", "Calls that make the CPU wait for the GPU", BIT(KIND_API),
     search_synchronisations, blocking_evidence,
     "Waiting is free only if the CPU has nothing else to do. Queue the next work first, and order "
     "streams with events."},
    {"gpu_gaps", "Idle times of 500 ms or more between GPU operations (gap=MS)", GPU_KIND_BITS,
     search_gaps, gap_evidence,
     "The GPU had nothing to run. `stats -r gaps,functions` on this window shows what the CPU did "
     "instead."},
    {"gpu_time_util",
     "Periods in which a GPU is in use under half the time (threshold=PCT, chunks=N)",
     GPU_KIND_BITS, search_low_utilisation, utilisation_evidence,
     "The CPU does not keep the GPU fed here. Prepare input ahead, use larger batches, or remove "
     "waits between launches."},
    {"dx12_mem_ops", "DirectX 12 calls that zero new heaps or read write-combined memory",
     BIT(KIND_DX12), search_dx12_memory, memory_evidence,
     "Create heaps with D3D12_HEAP_FLAG_CREATE_NOT_ZEROED, and read results from a readback heap."},
    {"launch_bound", "Runs of work in which the GPU waits for each launch", GPU_KIND_BITS,
     search_launch_bound, launch_evidence,
     "The GPU finishes work faster than the CPU launches it. Capture the sequence as a CUDA graph, "
     "or fuse kernels."},
    {"tiny_kernels", "Kernels that run under 5 us, 20 times or more (under=DURATION)",
     BIT(KIND_KERNEL), search_tiny_kernels, tiny_evidence,
     "Such a kernel costs about as much to launch as to run. Fuse it with its neighbours, or give "
     "it more work."},
    {"exposed_communication", "NCCL kernels that no computation overlaps", BIT(KIND_KERNEL),
     search_exposed_communication, communication_evidence,
     "Start transfers earlier on their own stream so that computation hides them. `stats -r "
     "stragglers` shows if ranks wait for one another."},
    {0},
};

void need_rules(struct needs *needs, const struct rule *rule)
{
    uint64_t kinds = rule ? rule->kinds : ALL_KIND_BITS;
    need_extent(needs);
    if (kinds & BIT(KIND_API))
        need_blocking_calls(needs);
    if (kinds & GPU_KIND_BITS) {
        need_selected(needs, GPU_KIND_BITS, SELECT_LENIENT, 0);
        need_launches(needs, GPU_KIND_BITS);
        need_spans(needs, BIT(KIND_OVERHEAD), 0);
    }
    if (kinds & BIT(KIND_DX12)) {
        need_selected(needs, BIT(KIND_DX12), SELECT_LENIENT, BIT(ATTR_ID));
        need_records(needs, RECORDS_DX12_MEMORY);
    }
}

void rules_prepare(struct selection *selection)
{

    selection_window(selection);

    gpu_uses(selection, SELECT_LENIENT, false);
    blocking_calls(selection);
    for (size_t kind = 0; kind < GPU_KINDS; kind++) {
        select_spans(selection, kind, SELECT_LENIENT);
        launches_of(selection->trace, kind);
        order_by_start(selection->trace, kind);
    }
}
