/* The rules, and how each puts its findings into words. */
#include "analysis/rules/rules.h"

#include "analysis/gpu/busy.h"
#include "analysis/host/calls.h"
#include "base/kernel_names.h"
#include "base/units.h"
#include "model/order.h"

#include <inttypes.h>

const struct rule_limits default_rule_limits = {
    .gap = 500000000, .threshold = 50, .chunks = 30, .tiny = 5000};

#define DURATION readable_duration((double)finding->duration).text
#define DETAIL readable_duration((double)finding->detail).text
#define COUNT readable_count(finding->count).text, finding->count == 1 ? "" : "s"
#define GPU gpu_label(finding).text

static struct label gpu_label(const struct finding *finding)
{
    struct label label = {"The GPUs together"};
    if (finding->gpu != NO_VALUE)
        g_snprintf(label.text, sizeof label.text, "GPU %" PRId64, finding->gpu);
    return label;
}

static char *blocking_evidence(const struct finding *finding, const char *name)
{
    if (!finding->detail)
        return g_strdup_printf("%s blocked for %s in %s call%s.", name, DURATION, COUNT);
    return g_strdup_printf("%s blocked for %s in %s call%s. Of that, %s was behind earlier GPU "
                           "work, which has to run anyway.",
                           name, DURATION, COUNT, DETAIL);
}

static char *memory_evidence(const struct finding *finding, const char *name)
{
    return g_strdup_printf("%s took %s in %s call%s.", name, DURATION, COUNT);
}

static char *gap_evidence(const struct finding *finding, const char *name G_GNUC_UNUSED)
{
    return g_strdup_printf("%s had nothing to run for %s, in %s long gap%s.", GPU, DURATION, COUNT);
}

static char *utilisation_evidence(const struct finding *finding, const char *name G_GNUC_UNUSED)
{
    double length = (double)finding->duration + (double)finding->detail,
           percent = 100 * (double)finding->detail / length;
    return g_strdup_printf("%s worked for only %s%% of %s, in %s period%s.", GPU,
                           decimal_rounded(percent, percent < 1 ? 2 : 1).text,
                           readable_duration(length).text, COUNT);
}

static char *launch_evidence(const struct finding *finding, const char *name G_GNUC_UNUSED)
{
    return g_strdup_printf("%s waited %s for %s operation%s that the CPU had not launched yet, and "
                           "worked for %s in between.",
                           GPU, DURATION, COUNT, DETAIL);
}

static char *tiny_evidence(const struct finding *finding, const char *name)
{
    g_autofree char *shown = short_kernel_name(name);
    return g_strdup_printf(
        "%s tiny kernel%s ran for %s on average and cost %s to launch in all: %s", COUNT,
        readable_duration((double)(finding->duration - finding->detail) / (double)finding->count)
            .text,
        DETAIL, shown);
}

static char *grid_evidence(const struct finding *finding, const char *name)
{
    g_autofree char *shown = short_kernel_name(name);
    return g_strdup_printf(
        "%s ran alone for %s in %s kernel%s, with no block for %s%% of the multiprocessors.", shown,
        DURATION, COUNT,
        decimal_rounded(100 * (double)finding->detail / (double)finding->duration, 0).text);
}

static char *communication_evidence(const struct finding *finding, const char *name G_GNUC_UNUSED)
{
    return g_strdup_printf(
        "%s ran communication kernels and no computation for %s, in %s period%s.", GPU, DURATION,
        COUNT);
}

static char *copy_evidence(const struct finding *finding, const char *name G_GNUC_UNUSED)
{
    return g_strdup_printf("%s spent %s in %s transfer%s that no kernel overlapped. There are "
                           "kernels enough to hide %s.",
                           GPU, DURATION, COUNT, DETAIL);
}

static char *range_evidence(const struct finding *finding, const char *name)
{
    return g_strdup_printf("The critical path spends %s on the CPU in '%s'.", DURATION, name);
}

static char *start_up_evidence(const struct finding *finding, const char *name)
{
    return g_strdup_printf("%s took %s during start-up, before the GPU's regular work.", name,
                           DURATION);
}

static char *allocation_evidence(const struct finding *finding, const char *name G_GNUC_UNUSED)
{
    return g_strdup_printf("Allocating and freeing took %s in %s call%s between the GPU's work.",
                           DURATION, COUNT);
}

static char *mpi_evidence(const struct finding *finding, const char *name G_GNUC_UNUSED)
{
    return g_strdup_printf("%s had nothing to run for %s during MPI calls, in %s period%s.", GPU,
                           DURATION, COUNT);
}

const struct rule rules[] = {
    {"cuda_memcpy_async", "Asynchronous copies that block because their memory is pageable",
     BIT(KIND_API), search_pageable_async_copies, blocking_evidence,
     "These copies use pageable memory, so they are not asynchronous. Allocate the host buffer "
     "with cudaMallocHost, or pin it."},
    {"cuda_memcpy_sync", "Copies that block the CPU", BIT(KIND_API), search_synchronous_copies,
     blocking_evidence,
     "Copy less often, or let the copies overlap other work: use cudaMemcpyAsync from pinned "
     "memory, and wait only where the data is needed."},
    {"cuda_memset_sync", "Memsets of pinned or managed memory, which block the CPU", BIT(KIND_API),
     search_synchronous_memsets, blocking_evidence,
     "Queue it on the stream that uses the memory, with cudaMemsetAsync."},
    {"cuda_api_sync", "Calls that make the CPU wait for the GPU", BIT(KIND_API),
     search_synchronisations, blocking_evidence,
     "The GPU idles after the wait, until the next launch. Where the code in between does not need "
     "the result, run it and queue the next work before waiting."},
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
     "Create heaps with D3D12_HEAP_FLAG_CREATE_NOT_ZEROED, and read results from a readback heap.",
     .adds_names = true, .is_not_replayed = true},
    {"launch_bound", "Runs of work in which the GPU waits for each launch", GPU_KIND_BITS,
     search_launch_bound, launch_evidence,
     "The GPU finishes work faster than the CPU launches it. Capture the sequence as a CUDA graph, "
     "or fuse kernels."},
    {"tiny_kernels", "Kernels that run under 5 us, 20 times or more (under=DURATION)",
     BIT(KIND_KERNEL), search_tiny_kernels, tiny_evidence,
     "Such a kernel costs about as much to launch as to run. Fuse it with its neighbours, or give "
     "it more work."},
    {"exposed_communication", "Communication kernels that no computation overlaps",
     BIT(KIND_KERNEL), search_exposed_communication, communication_evidence,
     "Start transfers earlier on their own stream so that computation hides them. `stats -r "
     "stragglers` shows if ranks wait for one another."},
    {"host_bound", "NVTX ranges whose code on the CPU is on the critical path", BIT(KIND_NVTX),
     search_host_ranges, range_evidence,
     "The GPU waits for this code. Speed it up, or do it ahead on another thread while the GPU "
     "works.",
     .adds_names = true},
    {"start_up", "CUDA calls that take long before the GPU's regular work", BIT(KIND_API),
     search_start_up, start_up_evidence,
     "The first CUDA call also creates the context, and pinning much memory is slow. Both are paid "
     "once, so they matter to short runs: pin less, or prepare the input on another thread "
     "meanwhile.",
     .adds_names = true},
    {"exposed_copies", "Copies to, from or between GPUs that overlap no kernel", BIT(KIND_MEMCPY),
     search_exposed_copies, copy_evidence,
     "Copy the next piece from pinned memory on a stream of its own, while kernels work on the "
     "last."},
    {"allocation_in_loop", "Ten or more allocations and as many frees between the GPU's work",
     BIT(KIND_API), search_repeated_allocation, allocation_evidence,
     "Allocate before the loop and reuse the memory, or take it from a pool such as "
     "cudaMallocAsync's."},
    {"small_grid", "Kernels with fewer blocks than the GPU has multiprocessors", BIT(KIND_KERNEL),
     search_small_grids, grid_evidence,
     "Split the work into more blocks, or run such kernels side by side on several streams.",
     .is_costly = true},
    {"idle_during_mpi", "A GPU that is idle while its process is in MPI calls", BIT(KIND_MPI),
     search_idle_during_mpi, mpi_evidence,
     "Launch the work that needs no remote data before the exchange. `nspan why` on the files of "
     "all ranks shows who waits for whom."},
    {0},
};

void need_rules(struct needs *needs, const struct rule *rule, const struct rule_limits *limits)
{
    uint64_t kinds = rule ? rule->kinds : ALL_KIND_BITS;
    need_extent(needs);
    if (kinds & BIT(KIND_API))
        need_blocking_calls(needs);
    if (kinds & (GPU_KIND_BITS | BIT(KIND_MPI)))
        need_selected(needs, GPU_KIND_BITS, SELECT_LENIENT, 0);
    if (!rule || !rule->is_not_replayed)
        need_path(needs);
    if (rule ? rule->is_costly : !limits->skips_costly) {
        need_spans(needs, BIT(KIND_KERNEL), BIT(ATTR_GRID_X) | BIT(ATTR_GRID_Y) | BIT(ATTR_GRID_Z));
        need_part(needs, PART_GPUS);
    }
    if (kinds & BIT(KIND_DX12)) {
        need_selected(needs, BIT(KIND_DX12), SELECT_LENIENT, BIT(ATTR_ID));
        need_records(needs, RECORDS_DX12_MEMORY);
    }
}

void rules_prepare(struct selection *selection)
{
    gpu_uses(selection, SELECT_LENIENT, false);
    gpu_uses(selection, SELECT_LENIENT, true);
    blocking_calls(selection);
    for (size_t kind = 0; kind < GPU_KINDS; kind++) {
        select_spans(selection, kind, SELECT_LENIENT);
        select_spans(selection, kind, SELECT_TIME);
        order_by_start(selection->trace, kind);
    }
}
