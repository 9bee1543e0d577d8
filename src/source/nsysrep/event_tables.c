/* The tables whose rows are events. Columns are in the order of the newest export. */
#include "source/nsysrep/schema.h"

/* clang-format off */
#define GPU_CONTEXT_COLUMNS                                                       \
    {"deviceId", 4}, {"contextId", 5}, {"greenContextId", 9}, {"streamId", 6},    \
    {"correlationId", 3}, {"globalPid", 8}
#define GPU_COLUMNS {"start", 1}, {"end", 2}, GPU_CONTEXT_COLUMNS
#define CALL_COLUMNS {"start", 1}, {"end", 2}, {"eventClass", 6}, {"globalTid", 13}
/* clang-format on */

static const struct column_map kernel[] = {
    GPU_COLUMNS,
    {"demangledName", 1, INNER},
    {"shortName", 2, INNER},
    {"mangledName", 3, INNER},
    {"launchType", 24, INNER},
    {"cacheConfig", 23, INNER},
    {"registersPerThread", 21, INNER},
    {"gridX", 10, INNER},
    {"gridY", 11, INNER},
    {"gridZ", 12, INNER},
    {"blockX", 13, INNER},
    {"blockY", 14, INNER},
    {"blockZ", 15, INNER},
    {"staticSharedMemory", 16, INNER},
    {"dynamicSharedMemory", 17, INNER},
    {"localMemoryPerThread", 18, INNER},
    {"localMemoryTotal", 19, INNER},
    {"gridId", 20, INNER},
    {"sharedMemoryExecuted", 22, INNER},
    {"graphNodeId", 27, INNER | UNCONFIRMED},
    {"sharedMemoryLimitConfig", 28, INNER},
    {"graphId", 29, INNER | UNCONFIRMED},
    {"clusterX", 31, INNER},
    {"clusterY", 32, INNER},
    {"clusterZ", 33, INNER},
    {"clusterSchedulingPolicy", 34, INNER},
    {"maxPotentialClusterSize", 35, INNER},
    {"maxActiveClusters", 36, INNER},
    {"sharedMemoryRequestedPercentage", 25, INNER},
    {0},
};

static const struct column_map copy[] = {
    GPU_COLUMNS,
    {"bytes", 1, INNER},
    {"copyKind", 2, INNER},
    {"deprecatedSrcId", 3, INNER | UNCONFIRMED},
    {"srcKind", 4, INNER},
    {"dstKind", 5, INNER},
    {"srcDeviceId", 6, INNER | UNCONFIRMED},
    {"srcContextId", 7, INNER | UNCONFIRMED},
    {"dstDeviceId", 8, INNER | UNCONFIRMED},
    {"dstContextId", 9, INNER | UNCONFIRMED},
    {"migrationCause", 10, INNER},
    {"graphNodeId", 11, INNER | UNCONFIRMED},
    {"virtualAddress", 12, INNER},
    {"copyCount", 16, INNER},
    {0},
};

static const struct column_map fill[] = {
    GPU_COLUMNS,           {"value", 2, INNER},
    {"bytes", 1, INNER},   {"graphNodeId", 3, INNER | UNCONFIRMED},
    {"memKind", 4, INNER}, {0},
};

/* 2025.1 renumbered the types and moved them to another field. */
static const struct column_map synchronization[] = {
    GPU_COLUMNS,
    {"syncType", 4, INNER, .older_slot = 2},
    {"eventId", 1, INNER},
    {"eventSyncId", 3, INNER},
    {0},
};

static const struct column_map cuda_event[] = {
    {"timestamp", 1}, GPU_CONTEXT_COLUMNS, {"eventId", 1, INNER}, {"eventSyncId", 2, INNER}, {0},
};

static const struct column_map graph_launch[] = {
    GPU_COLUMNS,
    {"graphId", 1, INNER},
    {"graphExecId", 2, INNER},
    {0},
};

static const struct column_map graph[] = {
    CALL_COLUMNS,
    {"nameId", 7},
    {"graphId", SLOT_DERIVED},
    {"originalGraphId", SLOT_NULL},
    {"graphExecId", 2, INNER},
    {0},
};

/** An instantiation keeps its ids in field 37, a creation in field 38. */
static bool derive_graph_id(struct record *outer, struct record *inner G_GNUC_UNUSED)
{
    struct protobuf ids = record_bytes(outer, outer->type[37] ? 37 : 38);
    record_set_integer(outer, SLOT_DERIVED, protobuf_integer(ids, 1, 0));
    return true;
}

static const struct column_map graph_node[] = {
    CALL_COLUMNS, {"nameId", 7}, {"graphNodeId", 1, INNER}, {"originalGraphNodeId", 2, INNER}, {0},
};

static const struct column_map cuda_call[] = {
    CALL_COLUMNS,
    {"correlationId", 3},
    {"nameId", 7},
    {"returnValue", 8},
    {"callchainId", SLOT_SERIAL_OR_NULL},
    {0},
};

static const struct column_map os_call[] = {
    CALL_COLUMNS,
    {"nameId", 7},
    {"returnValue", 8},
    {"nestingLevel", 20},
    {"callchainId", SLOT_SERIAL},
    {0},
};

static const struct column_map library_call[] = {CALL_COLUMNS, {"nameId", 7}, {0}};

static const struct column_map call_stack_frame[] = {
    {"id", SLOT_SERIAL},
    {"symbol", 1, INNER},
    {"module", 2, INNER},
    {"unresolved", 6, INNER},
    {"originalIP", 8, INNER},
    {"stackDepth", SLOT_INDEX},
    {0},
};

/* clang-format off */
#define OPENACC_COLUMNS                                                                       \
    {"start", 1}, {"end", 2}, {"nameId", 7}, {"globalTid", 13}, {"eventKind", 1, INNER},      \
    {"DeviceType", 5, INNER}, {"lineNo", 11, INNER}, {"cuDeviceId", 15, INNER},               \
    {"cuContextId", 16, INNER}, {"cuStreamId", 17, INNER}, {"srcFile", 20, INNER},            \
    {"funcName", 21, INNER}, {"correlationId", 3}
/* clang-format on */

static const struct column_map openacc_launch[] = {
    OPENACC_COLUMNS,
    {"numGangs", SLOT_DERIVED},
    {"numWorkers", SLOT_DERIVED + 1},
    {"vectorLength", SLOT_DERIVED + 2},
    {"kernelName", SLOT_DERIVED + 3},
    {0},
};

static const struct column_map openacc_data[] = {
    OPENACC_COLUMNS,
    {"bytes", SLOT_DERIVED},
    {"varName", SLOT_DERIVED + 3},
    {0},
};

static const struct column_map openacc_other[] = {OPENACC_COLUMNS, {0}};

enum { OPENACC_LAUNCH = 101, OPENACC_DATA = 102 };

/** Puts fields 1 to 4 of a child of the inner message into the derived slots. False without it. */
static bool lift_details(struct record *outer, const struct record *inner, unsigned child)
{
    struct protobuf details = record_bytes(inner, child);
    memset(&outer->type[SLOT_DERIVED], VALUE_NULL, SLOT_COUNT - SLOT_DERIVED);
    for (struct protobuf_field field; protobuf_next(&details, &field);)
        if (field.wire == PROTOBUF_VARINT && field.number - 1 < SLOT_COUNT - SLOT_DERIVED)
            record_set_integer(outer, SLOT_DERIVED + field.number - 1, field.value);
    return inner->type[child];
}

static bool derive_openacc_launch(struct record *outer, struct record *inner)
{
    return lift_details(outer, inner, OPENACC_LAUNCH);
}

static bool derive_openacc_data(struct record *outer, struct record *inner)
{
    return !inner->type[OPENACC_LAUNCH] && lift_details(outer, inner, OPENACC_DATA);
}

static bool derive_openacc_other(struct record *outer G_GNUC_UNUSED, struct record *inner)
{
    return !inner->type[OPENACC_LAUNCH] && !inner->type[OPENACC_DATA];
}

static const struct column_map opengl[] = {
    CALL_COLUMNS,           {"endGlobalTid", SLOT_NULL},
    {"correlationId", 3},   {"endCorrelationId", 10},
    {"nameId", 7},          {"endNameId", 12},
    {"returnValue", 8},     {"frameId", SLOT_NULL},
    {"contextId", 26},      {"gpu", 21},
    {"display", SLOT_NULL}, {0},
};

/* Exports call field 8 by one name or the other, depending on their release. */
static const struct column_map profiler_overhead[] = {
    {"start", 1},        {"end", 2}, {"globalTid", 13}, {"nameId", 7}, {"returnValue", 8},
    {"overheadType", 8}, {0},
};

static const struct column_map cuda_overhead[] = {
    CALL_COLUMNS, {"correlationId", 3}, {"nameId", 7}, {"overheadType", 8}, {0},
};

static const struct column_map nvtx[] = {
    {"start", 2},
    {"end", 10},
    {"eventType", 1},
    {"rangeId", 4},
    {"category", 5, UNCONFIRMED},
    {"color", 6},
    {"text", 7, TEXT},
    {"globalTid", 9},
    {"endGlobalTid", 11, UNCONFIRMED},
    {"textId", 12},
    {"domainId", 13},
    {"uint64Value", 1, INNER | UNCONFIRMED},
    {"int64Value", 2, INNER | UNCONFIRMED},
    {"doubleValue", 3, INNER | UNCONFIRMED | REAL},
    {"uint32Value", 4, INNER | UNCONFIRMED},
    {"int32Value", 5, INNER | UNCONFIRMED},
    {"floatValue", 6, INNER | UNCONFIRMED | REAL},
    {"jsonTextId", 7, INNER},
    {"jsonText", 8, INNER | UNCONFIRMED | TEXT},
    {0},
};

static const struct column_map sample[] = {
    {"id", SLOT_SERIAL},         {"start", 1}, {"cpu", 3}, {"threadState", 6}, {"globalTid", 11},
    {"cpuCycles", SLOT_DERIVED}, {0},
};

/** The inner message is {1 event type, 2 count}. */
static bool derive_cycles(struct record *outer, struct record *inner)
{
    enum { CPU_CYCLES = 1 };
    bool counts_cycles = record_integer(inner, 1) == CPU_CYCLES;
    record_set_integer(outer, SLOT_DERIVED, counts_cycles ? record_integer(inner, 2) : 0);
    return true;
}

static const struct column_map stack_frame[] = {
    {"id", SLOT_SERIAL},
    {"symbol", 1, INNER},
    {"module", 2, INNER},
    {"kernelMode", 4, INNER},
    {"thumbCode", 5, INNER},
    {"unresolved", 6, INNER},
    {"specialEntry", 7, INNER | UNCONFIRMED},
    {"originalIP", 8, INNER},
    {"unwindMethod", 9, INNER},
    {"stackDepth", SLOT_INDEX},
    {0},
};

static const struct column_map scheduling[] = {
    {"start", 1},
    {"cpu", 3},
    {"isSchedIn", 4},
    {"globalTid", 6},
    {"threadState", 5},
    {"threadBlock", SLOT_NULL},
    {0},
};

static const struct column_map diagnostic[] = {
    {"timestamp", 1, INNER},
    {"timestampType", 2, INNER},
    {"source", 2},
    {"severity", 3},
    {"text", 4, TEXT},
    {"globalPid", 5},
    {0},
};

static const struct column_map process[] = {
    {"globalPid", 2},
    {"pid", SLOT_DERIVED},
    {"name", SLOT_DERIVED + 1, TEXT},
    {0},
};

static bool derive_process(struct record *outer, struct record *inner G_GNUC_UNUSED)
{
    enum { GLOBAL_PID = 2, COMMAND = 5, NAME = 6 };
    struct protobuf name = record_bytes(outer, NAME);
    if (!protobuf_size(name))
        name = record_bytes(outer, COMMAND);
    record_set_integer(outer, SLOT_DERIVED, record_integer(outer, GLOBAL_PID) >> 24 & 0xffffff);
    record_set_bytes(outer, SLOT_DERIVED + 1, name);
    return protobuf_size(name) > 0;
}

static const struct column_map memory_usage[] = {
    {"start", 1},
    {"globalPid", 5},
    {"deviceId", 3},
    {"contextId", 4},
    {"address", 6},
    {"pc", 7},
    {"bytes", 8},
    {"memKind", 9},
    {"memoryOperationType", 10},
    {"name", 11, TEXT},
    {"correlationId", 12},
    {"streamId", 15, UNCONFIRMED},
    {"localMemoryPoolAddress", 1, INNER | UNCONFIRMED},
    {"localMemoryPoolReleaseThreshold", 2, INNER | UNCONFIRMED},
    {"localMemoryPoolSize", 3, INNER | UNCONFIRMED},
    {"localMemoryPoolUtilizedSize", 4, INNER | UNCONFIRMED},
    {0},
};

static const struct column_map memory_pool[] = {
    {"start", 1},
    {"globalPid", 5},
    {"deviceId", 6},
    {"address", 7},
    {"operationType", 2},
    {"poolType", 3},
    {"correlationId", 4},
    {"minBytesToKeep", 8},
    {"localMemoryPoolReleaseThreshold", 10, INNER},
    {"localMemoryPoolSize", 9, INNER},
    {"localMemoryPoolUtilizedSize", 11, INNER},
    {0},
};

static const struct column_map context_switch[] = {
    {"tag", 1},       {"vmId", 2},      {"seqNo", 3}, {"contextId", 4},
    {"timestamp", 6}, {"globalPid", 7}, {"gpuId", 8}, {0},
};

static const struct column_map gpu_metric[] = {
    {"rawTimestamp", METRIC_TIME}, {"timestamp", METRIC_TIME}, {"typeId", METRIC_TYPE},
    {"metricId", METRIC_ID},       {"value", METRIC_VALUE},    {0},
};

const struct table_map event_tables[] = {
    {"CUPTI_ACTIVITY_KIND_KERNEL", kernel, EVENT_KERNEL, .inner = 101},
    {"CUPTI_ACTIVITY_KIND_MEMCPY", copy, EVENT_MEMCPY, .inner = 102},
    {"CUPTI_ACTIVITY_KIND_MEMSET", fill, EVENT_MEMSET, .inner = 103},
    {"CUPTI_ACTIVITY_KIND_SYNCHRONIZATION", synchronization, EVENT_SYNC, .inner = 105},
    {"CUPTI_ACTIVITY_KIND_CUDA_EVENT", cuda_event, EVENT_CUDA_EVENT, .inner = 106},
    {"CUPTI_ACTIVITY_KIND_GRAPH_TRACE", graph_launch, EVENT_GRAPH_LAUNCH, .inner = 107,
     .is_unconfirmed = true},
    {"CUDA_GRAPH_EVENTS", graph, EVENT_GRAPH, .inner = 37, .derive = derive_graph_id,
     .is_unconfirmed = true},
    {"CUDA_GRAPH_NODE_EVENTS", graph_node, EVENT_GRAPH_NODE, .inner = 33, .is_unconfirmed = true},
    {"CUPTI_ACTIVITY_KIND_RUNTIME", cuda_call, EVENT_CUDA_CALL},
    {"CUDA_CALLCHAINS", call_stack_frame, EVENT_CUDA_CALL, .inner = 15, .is_stack = true,
     .is_unconfirmed = true},
    {"CUDA_GPU_MEMORY_USAGE_EVENTS", memory_usage, EVENT_MEMORY_USAGE, .inner = 13},
    {"CUDA_GPU_MEMORY_POOL_EVENTS", memory_pool, EVENT_MEMORY_POOL, .inner = 9,
     .is_unconfirmed = true},
    {"GPU_CONTEXT_SWITCH_EVENTS", context_switch, EVENT_CONTEXT_SWITCH, .is_unconfirmed = true},
    {"OSRT_API", os_call, EVENT_OS_CALL},
    {"OSRT_CALLCHAINS", stack_frame, EVENT_OS_CALL, .inner = 15, .is_stack = true},
    {"CUDNN_EVENTS", library_call, EVENT_CUDNN_CALL, .is_unconfirmed = true},
    {"CUBLAS_EVENTS", library_call, EVENT_CUBLAS_CALL, .is_unconfirmed = true},
    {"CUPTI_ACTIVITY_KIND_OPENACC_DATA", openacc_data, EVENT_OPENACC, .inner = 25,
     .derive = derive_openacc_data, .is_unconfirmed = true},
    {"CUPTI_ACTIVITY_KIND_OPENACC_LAUNCH", openacc_launch, EVENT_OPENACC, .inner = 25,
     .derive = derive_openacc_launch, .is_unconfirmed = true},
    {"CUPTI_ACTIVITY_KIND_OPENACC_OTHER", openacc_other, EVENT_OPENACC, .inner = 25,
     .derive = derive_openacc_other, .is_unconfirmed = true},
    {"NVVIDEO_ENCODER_API", library_call, EVENT_ENCODER_CALL, .is_unconfirmed = true},
    {"NVVIDEO_DECODER_API", library_call, EVENT_DECODER_CALL, .is_unconfirmed = true},
    {"NVVIDEO_JPEG_API", library_call, EVENT_JPEG_CALL, .is_unconfirmed = true},
    {"OPENGL_API", opengl, EVENT_GL_CALL},
    {"OPENGL_WORKLOAD", opengl, EVENT_GL_WORKLOAD},
    {"PROFILER_OVERHEAD", profiler_overhead, EVENT_PROFILER_OVERHEAD},
    /* Older files hold these events too, but a file has to add up like its export. */
    {"CUPTI_ACTIVITY_KIND_OVERHEAD", cuda_overhead, EVENT_CUDA_OVERHEAD,
     .since = RELEASE(2025, 5, 2)},
    {"NVTX_EVENTS", nvtx, EVENT_NVTX, .inner = 8},
    {"COMPOSITE_EVENTS", sample, EVENT_SAMPLE, .inner = 5, .derive = derive_cycles},
    {"SAMPLING_CALLCHAINS", stack_frame, EVENT_SAMPLE, .inner = 4, .is_stack = true},
    {"SCHED_EVENTS", scheduling, EVENT_SCHEDULING},
    {"DIAGNOSTIC_EVENT", diagnostic, EVENT_DIAGNOSTIC, .inner = 1},
    {"PROCESSES", process, EVENT_PROCESS, .derive = derive_process},
    {"GPU_METRICS", gpu_metric, EVENT_GPU_METRICS, .is_unconfirmed = true},
    {0},
};
