#include "model/spans.h"

#include <string.h>

#define CUDA "--trace=cuda"
#define ENGINES "--accelerator-trace=tegra-accelerators or --soc-metrics=true"

const struct kind_description builtin_kinds[BUILTIN_KINDS] = {
    [KIND_KERNEL] = {"kernel", "CUDA kernels", CUDA},
    [KIND_MEMCPY] = {"memcpy", "CUDA memory copies", CUDA},
    [KIND_MEMSET] = {"memset", "CUDA memsets", CUDA},
    [KIND_GRAPH] = {"graph", "whole CUDA graphs", CUDA " --cuda-graph-trace=graph"},
    [KIND_SYNC] = {"sync", "CUDA synchronisations", CUDA},
    [KIND_API] = {"api", "CUDA API calls", CUDA},
    [KIND_NVTX] = {"nvtx", "NVTX ranges", "--trace=nvtx"},
    [KIND_OSRT] = {"osrt", "OS runtime calls", "--trace=osrt"},
    [KIND_CPU] = {"cpu", "CPU scheduling events", "--cpuctxsw=process-tree"},
    [KIND_OVERHEAD] = {"overhead", "profiler overhead events", CUDA},
    [KIND_MPI] = {"mpi", "MPI calls", "--trace=mpi"},
    [KIND_CUBLAS] = {"cublas", "cuBLAS calls", "--trace=cublas"},
    [KIND_CUDNN] = {"cudnn", "cuDNN calls", "--trace=cudnn"},
    [KIND_OPENMP] = {"openmp", "OpenMP events", "--trace=openmp"},
    [KIND_OPENACC] = {"openacc", "OpenACC events", "--trace=openacc"},
    [KIND_SYSCALL] = {"syscall", "system calls", "--syscall=process-tree"},
    [KIND_DX12] = {"dx12", "DirectX 12 calls", "--trace=dx12"},
    [KIND_DX12_GPU] = {"dx12_gpu", "DirectX 12 GPU workloads", "--trace=dx12,dx12-annotations"},
    [KIND_DX11_PIX] = {"dx11_pix", "DirectX 11 PIX ranges", "--trace=dx11-annotations"},
    [KIND_DX12_PIX] = {"dx12_pix", "DirectX 12 PIX ranges", "--trace=dx12-annotations"},
    [KIND_VULKAN] = {"vulkan", "Vulkan calls", "--trace=vulkan"},
    [KIND_VULKAN_GPU] = {"vulkan_gpu", "Vulkan GPU workloads", "--trace=vulkan,vulkan-annotations"},
    [KIND_VULKAN_MARKER] = {"vulkan_marker", "Vulkan debug ranges", "--trace=vulkan-annotations"},
    [KIND_OPENGL] = {"opengl", "OpenGL calls", "--trace=opengl"},
    [KIND_OPENGL_GPU] = {"opengl_gpu", "OpenGL GPU workloads", "--trace=opengl"},
    [KIND_OPENGL_MARKER] = {"opengl_marker", "OpenGL debug ranges", "--trace=opengl-annotations"},
    [KIND_OPENGL_GPU_MARKER] = {"opengl_gpu_marker", "OpenGL GPU debug ranges",
                                "--trace=opengl-annotations"},
    [KIND_NVVIDEO] = {"nvvideo", "NvVideo calls", "--trace=nvvideo"},
    [KIND_NVMEDIA] = {"nvmedia", "NvMedia calls", "--trace=nvmedia"},
    [KIND_SLI] = {"sli", "SLI peer-to-peer transfers", "--trace=dx11 on an SLI system"},
    [KIND_GPU_CONTEXT] = {"gpu_context", "GPU context switches", "--gpuctxsw=true"},
    [KIND_DLA] = {"dla", "DLA tasks", ENGINES},
    [KIND_PVA] = {"pva", "PVA tasks", ENGINES},
    [KIND_ENGINE] = {"engine", "tasks of other engines", ENGINES},
};

const char *memory_kind_name(int64_t kind)
{
    static const char *const names[] = {"Pageable", "Pinned",        "Device",        "Array",
                                        "Managed",  "Device Static", "Managed Static"};
    if (kind == NO_VALUE)
        return NULL;
    return (uint64_t)kind < G_N_ELEMENTS(names) ? names[kind] : "Unknown";
}

void census_add(struct census *census, const struct census *part)
{
    if (part->count && !census->count)
        census->bounds = part->bounds;
    else if (part->count)
        census->bounds = (struct interval){MIN(census->bounds.start, part->bounds.start),
                                           MAX(census->bounds.end, part->bounds.end)};
    census->count += part->count;
    for (int flaw = 0; flaw < FLAWS; flaw++)
        census->flaws[flaw] += part->flaws[flaw];
}

void spans_unload(struct spans *spans)
{
    g_clear_pointer(&spans->start, g_free);
    g_clear_pointer(&spans->end, g_free);
    g_clear_pointer(&spans->name, g_free);
    g_clear_pointer(&spans->track, g_free);
    for (int i = 0; i < ATTRIBUTES; i++)
        g_clear_pointer(&spans->attribute[i], g_free);
    spans->count = 0;
    spans->is_loaded = false;
}

size_t kind_of_engine(const char *name)
{
    g_autofree char *lower = g_ascii_strdown(name, -1);
    return strstr(lower, "dla") ? KIND_DLA : strstr(lower, "pva") ? KIND_PVA : KIND_ENGINE;
}
