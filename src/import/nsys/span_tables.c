#include "import/nsys/span_tables.h"

#include "model/decompression.h"

#define COPY(direction) "[CUDA memcpy " direction "]"
#define UNIFIED(direction) "[CUDA memcpy Unified " direction "]"

static const char *const copy_labels[] = {
    COPY("Unknown"),           COPY("Host-to-Device"),      COPY("Device-to-Host"),
    COPY("Host-to-Array"),     COPY("Array-to-Host"),       COPY("Array-to-Array"),
    COPY("Array-to-Device"),   COPY("Device-to-Array"),     COPY("Device-to-Device"),
    COPY("Host-to-Host"),      COPY("Peer-to-Peer"),        UNIFIED("Host-to-Device"),
    UNIFIED("Device-to-Host"), UNIFIED("Device-to-Device"), NULL,
};

static const char *const sync_labels[] = {"Unknown sync", "Event sync",   "Stream wait sync",
                                          "Stream sync",  "Context sync", NULL};

static const struct argument_column nvtx_arguments[] = {
    {"category", "category"},
    {"uint64Value", "payload", AS_UNSIGNED},
    {"int64Value", "payload"},
    {"doubleValue", "payload"},
    {"uint32Value", "payload"},
    {"int32Value", "payload"},
    {"floatValue", "payload"},
    {"jsonText", "payload"},
    {"jsonTextId", "payload", AS_STRING_ID},
    {0},
};

enum { CLASS_KHR_GPU_RANGE = 63 };

const struct span_table span_tables[] = {
    {"CUPTI_ACTIVITY_KIND_KERNEL", KIND_KERNEL, {"demangledName|shortName", "shortName"}},
    {"CUPTI_ACTIVITY_KIND_MEMCPY", KIND_MEMCPY, {"copyKind"}, copy_labels, COPY("Unknown")},
    {"CUPTI_ACTIVITY_KIND_MEM_DECOMPRESS", KIND_MEMCPY, .default_name = DECOMPRESSION_NAME,
     .what = "CUDA memory copies and decompressions"},
    {"CUPTI_ACTIVITY_KIND_MEMSET", KIND_MEMSET, .default_name = "[CUDA memset]"},
    {"CUPTI_ACTIVITY_KIND_GRAPH_TRACE", KIND_GRAPH, .default_name = "[CUDA graph]"},
    {"CUPTI_ACTIVITY_KIND_SYNCHRONIZATION", KIND_SYNC, {"syncType"}, sync_labels, "Unknown sync"},
    {"CUPTI_ACTIVITY_KIND_RUNTIME", KIND_API, {"nameId"}, .except_class = CLASS_CALL_STACK},
    {"NVTX_EVENTS",
     KIND_NVTX,
     {"text", "textId"},
     .default_name = "(unnamed)",
     .arguments = nvtx_arguments},
    {"OSRT_API", KIND_OSRT, {"nameId"}},
    {"PROFILER_OVERHEAD", KIND_OVERHEAD, {"nameId"}},
    {"CUPTI_ACTIVITY_KIND_OVERHEAD",
     KIND_OVERHEAD,
     {"nameId"},
     .what = "overhead events of the profiler or the program"},
    {"MPI_P2P_EVENTS", KIND_MPI, {"textId"}, .family = "p2p"},
    {"MPI_COLLECTIVES_EVENTS", KIND_MPI, {"textId"}, .family = "collectives"},
    {"MPI_START_WAIT_EVENTS", KIND_MPI, {"textId"}, .family = "start_wait"},
    {"MPI_OTHER_EVENTS", KIND_MPI, {"textId"}, .family = "other"},
    {"CUBLAS_EVENTS", KIND_CUBLAS, {"nameId"}},
    {"CUDNN_EVENTS", KIND_CUDNN, {"nameId"}},
    {"OPENMP_EVENT_KIND_*", KIND_OPENMP, {"nameId"}},
    {"CUPTI_ACTIVITY_KIND_OPENACC_*", KIND_OPENACC, {"nameId"}},
    {"SYSCALL", KIND_SYSCALL, {"nameId"}},
    {"DX12_API", KIND_DX12, {"nameId"}},
    {"DXGI_API", KIND_DX12, {"nameId"}, .family = "dxgi"},
    {"DX12_WORKLOAD", KIND_DX12_GPU, {"textId", "nameId"}},
    {"D3D11_PIX_DEBUG_API", KIND_DX11_PIX, {"textId", "nameId"}},
    {"D3D12_PIX_DEBUG_API", KIND_DX12_PIX, {"textId", "nameId"}},
    {"VULKAN_API", KIND_VULKAN, {"nameId"}},
    {"VULKAN_WORKLOAD", KIND_VULKAN_GPU, {"textId", "nameId"}},
    {"VULKAN_DEBUG_API", KIND_VULKAN_MARKER, {"textId", "nameId"}},
    {"OPENGL_API", KIND_OPENGL, {"nameId"}},
    {"OPENGL_WORKLOAD", KIND_OPENGL_GPU, {"nameId"}},
    {"KHR_DEBUG_EVENTS", KIND_OPENGL_MARKER, {"textId"}, .except_class = CLASS_KHR_GPU_RANGE},
    {"KHR_DEBUG_EVENTS", KIND_OPENGL_GPU_MARKER, {"textId"}, .only_class = CLASS_KHR_GPU_RANGE},
    {"NVVIDEO_ENCODER_API", KIND_NVVIDEO, {"nameId"}, .family = "Encode"},
    {"NVVIDEO_DECODER_API", KIND_NVVIDEO, {"nameId"}, .family = "Decode"},
    {"NVVIDEO_JPEG_API", KIND_NVVIDEO, {"nameId"}, .family = "JPEG"},
    {"TRACE_PROCESS_EVENT_NVMEDIA", KIND_NVMEDIA, {"nameId"}},
    {"SLI_P2P", KIND_SLI, {"transferFuncName"}, .default_name = "[SLI transfer]"},
    {0},
};

const struct span_table unknown_span_table = {.names = {"nameId|name", "textId|text"}};

const char *span_label(size_t kind, int64_t code)
{
    const struct span_table *table = span_tables;
    while (table->kind != kind)
        table++;
    for (int64_t i = 0; table->labels && table->labels[i]; i++)
        if (i == code)
            return table->labels[i];
    return table->default_name;
}

const struct attribute_column attribute_columns[ATTRIBUTES] = {
    [ATTR_CORRELATION] = {"correlationId"},
    [ATTR_ID] = {"id|graphId"},
    [ATTR_SHORT_NAME] = {"shortName", true},
    [ATTR_MANGLED_NAME] = {"mangledName", true},
    [ATTR_TEXT] = {"textId", true},
    [ATTR_FILE] = {"srcFile", true},
    [ATTR_LINE] = {"lineNo"},
    [ATTR_STACK] = {"callchainId"},
    [ATTR_RESULT] = {"returnValue"},
    [ATTR_CLASS] = {"eventClass"},
    [ATTR_CONTEXT] = {"contextId"},
    [ATTR_EVENT] = {"eventId"},
    [ATTR_GREEN_CONTEXT] = {"greenContextId"},
    [ATTR_GRID_X] = {"gridX"},
    [ATTR_GRID_Y] = {"gridY"},
    [ATTR_GRID_Z] = {"gridZ"},
    [ATTR_BLOCK_X] = {"blockX"},
    [ATTR_BLOCK_Y] = {"blockY"},
    [ATTR_BLOCK_Z] = {"blockZ"},
    [ATTR_REGISTERS] = {"registersPerThread"},
    [ATTR_STATIC_SHARED] = {"staticSharedMemory"},
    [ATTR_DYNAMIC_SHARED] = {"dynamicSharedMemory"},
    [ATTR_BYTES] = {"bytes|size|resourceSize|sourceBytes"},
    [ATTR_RECEIVED_BYTES] = {"recvSize"},
    [ATTR_OPERATIONS] = {"copyCount|NumberOfOperations"},
    [ATTR_DIRECTION] = {"copyKind"},
    [ATTR_SOURCE_MEMORY] = {"srcKind|memKind"},
    [ATTR_DESTINATION_MEMORY] = {"dstKind"},
    [ATTR_ADDRESS] = {"virtualAddress"},
    [ATTR_GRAPH_NODE] = {"graphNodeId"},
    [ATTR_TAG] = {"tag"},
    [ATTR_PEER] = {"remoteRank"},
    [ATTR_ROOT] = {"rootRank"},
    [ATTR_COMMUNICATOR] = {"commHandle"},
    [ATTR_FRAME] = {"frameId"},
    [ATTR_SOURCE_GPU] = {"srcGpu"},
    [ATTR_DESTINATION_GPU] = {"dstGpu"},
    [ATTR_SKIPPED] = {"transferSkipped"},
};
