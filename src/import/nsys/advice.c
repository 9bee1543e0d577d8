#include "import/nsys/advice.h"

#define PROFILE(flags) "profile with `nsys profile " flags "`"
#define CUDA "--trace=cuda"
#define ENGINES "--accelerator-trace=tegra-accelerators or --soc-metrics=true"
#define METRIC_TABLES "GPU_METRICS|SOC_METRICS"
#define IN_NSIGHT_COMPUTE "they are in Nsight Compute reports (.ncu-rep)"

static const struct {
    const char *advice, *tables;
} topics[TOPICS] = {
    [KIND_KERNEL] = {PROFILE(CUDA)},
    [KIND_MEMCPY] = {PROFILE(CUDA)},
    [KIND_MEMSET] = {PROFILE(CUDA)},
    [KIND_GRAPH] = {PROFILE(CUDA " --cuda-graph-trace=graph")},
    [KIND_SYNC] = {PROFILE(CUDA)},
    [KIND_API] = {PROFILE(CUDA)},
    [KIND_NVTX] = {PROFILE("--trace=nvtx")},
    [KIND_OSRT] = {PROFILE("--trace=osrt")},
    [KIND_CPU] = {PROFILE("--cpuctxsw=process-tree")},
    [KIND_OVERHEAD] = {PROFILE(CUDA)},
    [KIND_MPI] = {PROFILE("--trace=mpi")},
    [KIND_CUBLAS] = {PROFILE("--trace=cublas")},
    [KIND_CUDNN] = {PROFILE("--trace=cudnn")},
    [KIND_OPENMP] = {PROFILE("--trace=openmp")},
    [KIND_OPENACC] = {PROFILE("--trace=openacc")},
    [KIND_SYSCALL] = {PROFILE("--syscall=process-tree")},
    [KIND_DX12] = {PROFILE("--trace=dx12")},
    [KIND_DX12_GPU] = {PROFILE("--trace=dx12,dx12-annotations")},
    [KIND_DX11_PIX] = {PROFILE("--trace=dx11-annotations")},
    [KIND_DX12_PIX] = {PROFILE("--trace=dx12-annotations")},
    [KIND_VULKAN] = {PROFILE("--trace=vulkan")},
    [KIND_VULKAN_GPU] = {PROFILE("--trace=vulkan,vulkan-annotations")},
    [KIND_VULKAN_MARKER] = {PROFILE("--trace=vulkan-annotations")},
    [KIND_OPENGL] = {PROFILE("--trace=opengl")},
    [KIND_OPENGL_GPU] = {PROFILE("--trace=opengl")},
    [KIND_OPENGL_MARKER] = {PROFILE("--trace=opengl-annotations")},
    [KIND_OPENGL_GPU_MARKER] = {PROFILE("--trace=opengl-annotations")},
    [KIND_NVVIDEO] = {PROFILE("--trace=nvvideo")},
    [KIND_NVMEDIA] = {PROFILE("--trace=nvmedia")},
    [KIND_SLI] = {PROFILE("--trace=dx11 on an SLI system")},
    [KIND_GPU_CONTEXT] = {PROFILE("--gpuctxsw=true")},
    [KIND_DLA] = {PROFILE(ENGINES)},
    [KIND_PVA] = {PROFILE(ENGINES)},
    [KIND_ENGINE] = {PROFILE(ENGINES)},

    [TOPIC_ANY_EVENTS] = {PROFILE("--trace=cuda,nvtx,osrt")},
    [TOPIC_GPU_WORK] = {PROFILE(CUDA) " (some systems, such as WSL, record only the calls)"},
    [TOPIC_GPUS] = {PROFILE(CUDA)},
    [TOPIC_COLLECTIVES] = {PROFILE("--trace=cuda,mpi")},
    [TOPIC_FRAMES] = {PROFILE("--trace=dx12") ", --trace=vulkan or --trace=opengl"},
    [TOPIC_GRAPH_NODES] = {PROFILE(CUDA " --cuda-graph-trace=node"), "CUDA_GRAPH_NODE_EVENTS"},
    [TOPIC_WORK_IN_GRAPHS] = {"profile with --cuda-graph-trace=node"},
    [TOPIC_CPU_SAMPLES] = {PROFILE("--sample=process-tree"), "COMPOSITE_EVENTS"},
    [TOPIC_THREAD_ACTIVITY] = {PROFILE("--sample=process-tree --cpuctxsw=process-tree"),
                               "COMPOSITE_EVENTS"},
    [TOPIC_OS_STACKS] = {PROFILE("--trace=osrt --sample=process-tree")},
    [TOPIC_CALL_STACKS] = {PROFILE("--cudabacktrace=all --sample=process-tree"), "CUDA_CALLCHAINS"},
    [TOPIC_GPU_METRICS] = {PROFILE("--gpu-metrics-devices=all"), METRIC_TABLES},
    [TOPIC_SOC_METRICS] = {PROFILE("--soc-metrics=true"), METRIC_TABLES},
    [TOPIC_ENGINE_EVENTS] = {PROFILE("--accelerator-trace=tegra-accelerators")},
    [TOPIC_GENERIC_EVENTS] = {PROFILE("--ftrace=EVENT,..."), "GENERIC_EVENTS"},
    [TOPIC_SYSTEM_CALLS] = {PROFILE("--ftrace=raw_syscalls/sys_enter"), "GENERIC_EVENTS"},
    [TOPIC_OUTPUT] = {PROFILE("COMMAND"), "ProcessStreams"},
    [TOPIC_GPU_MEMORY] = {PROFILE(CUDA " --cuda-memory-usage=true")},
    [TOPIC_UNIFIED_MEMORY] = {PROFILE(
                                  "--cuda-um-cpu-page-faults=true --cuda-um-gpu-page-faults=true"),
                              "CUDA_UM_GPU_PAGE_FAULT_EVENTS"},
    [TOPIC_CPU_FAULTS] = {PROFILE("--cuda-um-cpu-page-faults=true"),
                          "CUDA_UM_CPU_PAGE_FAULT_EVENTS"},
    [TOPIC_WDDM_PACKETS] = {PROFILE("--trace=wddm"), "WDDM_QUEUE_PACKET_START_EVENTS"},
    [TOPIC_NETWORK_METRICS] = {PROFILE("--nic-metrics=lf"), "NET_NIC_METRIC"},
    [TOPIC_PM_SAMPLES] = {IN_NSIGHT_COMPUTE},
    [TOPIC_PC_SAMPLES] = {IN_NSIGHT_COMPUTE},
};

const char *nsys_advice(enum topic topic)
{
    return topics[topic].advice;
}

const char *nsys_advice_for_others(enum topic topic)
{
    if (!g_str_has_prefix(nsys_advice(topic) ?: "", "profile with `nsys"))
        return nsys_advice(topic);
    g_autofree char *text =
        g_strconcat("nspan has them only from Nsight Systems, so ", nsys_advice(topic), NULL);
    return g_intern_string(text);
}

#define RECORD(flags, what) "`nspan record` needs " flags ", and a program that " what
#define RECORD_CUDA RECORD("cuda in --trace", "uses CUDA")

const char *recording_advice(enum topic topic)
{
    static const char *const own[TOPICS] = {
        [KIND_KERNEL] = RECORD_CUDA,
        [KIND_MEMCPY] = RECORD_CUDA,
        [KIND_MEMSET] = RECORD_CUDA,
        [KIND_GRAPH] = RECORD("cuda in --trace and --cuda-graph-trace graph", "launches graphs"),
        [KIND_SYNC] = RECORD_CUDA,
        [KIND_API] = RECORD_CUDA,
        [TOPIC_GPU_WORK] = RECORD_CUDA,
        [TOPIC_GPUS] = RECORD_CUDA,
        [TOPIC_GPU_MEMORY] = RECORD_CUDA,
        [TOPIC_GPU_METRICS] = "record with --gpu-metrics default",
        [TOPIC_WORK_IN_GRAPHS] = "record with --cuda-graph-trace node",
        [KIND_NVTX] = RECORD("nvtx in --trace", "uses NVTX"),
        [KIND_OSRT] = RECORD("osrt in --trace", "blocks for longer than --os-threshold"),
        [KIND_CPU] = "record with sched in --trace",
        [TOPIC_ANY_EVENTS] = "record for longer, or with more in --trace",
        [TOPIC_CPU_SAMPLES] = RECORD("--sample cpu", "runs for long enough"),
        [TOPIC_THREAD_ACTIVITY] = RECORD("--sample cpu", "runs for long enough"),
        [TOPIC_OS_STACKS] = RECORD("osrt in --trace", "blocks for 1 ms or more"),
        [TOPIC_OUTPUT] = "record with output in --trace",
    };
    return own[topic] ?: nsys_advice_for_others(topic);
}

const char *nsys_topic_tables(enum topic topic)
{
    return topics[topic].tables;
}
