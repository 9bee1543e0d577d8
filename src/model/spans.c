#include "model/spans.h"

#include <string.h>

const struct kind_description builtin_kinds[BUILTIN_KINDS] = {
    [KIND_KERNEL] = {"kernel", "CUDA kernels"},
    [KIND_MEMCPY] = {"memcpy", "CUDA memory copies"},
    [KIND_MEMSET] = {"memset", "CUDA memsets"},
    [KIND_GRAPH] = {"graph", "whole CUDA graphs"},
    [KIND_SYNC] = {"sync", "CUDA synchronisations"},
    [KIND_API] = {"api", "CUDA API calls"},
    [KIND_NVTX] = {"nvtx", "NVTX ranges"},
    [KIND_OSRT] = {"osrt", "OS runtime calls"},
    [KIND_CPU] = {"cpu", "CPU scheduling events"},
    [KIND_OVERHEAD] = {"overhead", "profiler overhead events"},
    [KIND_MPI] = {"mpi", "MPI calls"},
    [KIND_CUBLAS] = {"cublas", "cuBLAS calls"},
    [KIND_CUDNN] = {"cudnn", "cuDNN calls"},
    [KIND_OPENMP] = {"openmp", "OpenMP events"},
    [KIND_OPENACC] = {"openacc", "OpenACC events"},
    [KIND_SYSCALL] = {"syscall", "system calls"},
    [KIND_DX12] = {"dx12", "DirectX 12 calls"},
    [KIND_DX12_GPU] = {"dx12_gpu", "DirectX 12 GPU workloads"},
    [KIND_DX11_PIX] = {"dx11_pix", "DirectX 11 PIX ranges"},
    [KIND_DX12_PIX] = {"dx12_pix", "DirectX 12 PIX ranges"},
    [KIND_VULKAN] = {"vulkan", "Vulkan calls"},
    [KIND_VULKAN_GPU] = {"vulkan_gpu", "Vulkan GPU workloads"},
    [KIND_VULKAN_MARKER] = {"vulkan_marker", "Vulkan debug ranges"},
    [KIND_OPENGL] = {"opengl", "OpenGL calls"},
    [KIND_OPENGL_GPU] = {"opengl_gpu", "OpenGL GPU workloads"},
    [KIND_OPENGL_MARKER] = {"opengl_marker", "OpenGL debug ranges"},
    [KIND_OPENGL_GPU_MARKER] = {"opengl_gpu_marker", "OpenGL GPU debug ranges"},
    [KIND_NVVIDEO] = {"nvvideo", "NvVideo calls"},
    [KIND_NVMEDIA] = {"nvmedia", "NvMedia calls"},
    [KIND_SLI] = {"sli", "SLI peer-to-peer transfers"},
    [KIND_GPU_CONTEXT] = {"gpu_context", "GPU context switches"},
    [KIND_DLA] = {"dla", "DLA tasks"},
    [KIND_PVA] = {"pva", "PVA tasks"},
    [KIND_ENGINE] = {"engine", "tasks of other engines"},
};

const char *const flaw_descriptions[FLAWS] = {
    [FLAW_NO_TIME] = "skipped, for lack of a start or an end",
    [FLAW_REVERSED] = "skipped, as the end is before the start",
    [FLAW_UNCLOSED] = "unclosed, so closed at the capture's end",
    [FLAW_UNNAMED] = "without a name in the file",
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

static void parts_destroy(struct span_parts *parts)
{
    g_free(parts->first);
    g_free(parts->rows);
    for (int i = 0; i < ATTRIBUTES; i++)
        g_free(parts->attribute[i]);
    g_free(parts);
}

void spans_unload(struct spans *spans)
{
    g_clear_pointer(&spans->parts, parts_destroy);
    g_clear_pointer(&spans->start, g_free);
    g_clear_pointer(&spans->end, g_free);
    g_clear_pointer(&spans->name, g_free);
    g_clear_pointer(&spans->track, g_free);
    for (int i = 0; i < ATTRIBUTES; i++)
        g_clear_pointer(&spans->attribute[i], g_free);
    g_clear_pointer(&spans->arguments, g_array_unref);
    spans->count = spans->capacity = 0;
    spans->depth = MIN(spans->depth, DEPTH_TRACKS);
    spans->is_partial = false;
}

const struct argument *span_arguments(const struct spans *spans, size_t row, size_t *count)
{
    const struct argument *all = (const struct argument *)spans->arguments->data;
    size_t first = 0;
    for (size_t end = spans->arguments->len; first < end;) {
        size_t middle = (first + end) / 2;
        if (all[middle].row < row)
            first = middle + 1;
        else
            end = middle;
    }
    for (*count = 0; first + *count < spans->arguments->len && all[first + *count].row == row;)
        ++*count;
    return *count ? all + first : NULL;
}

size_t kind_of_engine(const char *name)
{
    g_autofree char *lower = g_ascii_strdown(name, -1);
    return strstr(lower, "dla") ? KIND_DLA : strstr(lower, "pva") ? KIND_PVA : KIND_ENGINE;
}
