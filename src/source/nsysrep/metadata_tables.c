/* The tables that describe the session, the machine and the strings. */
#include "source/nsysrep/metrics.h"
#include "source/nsysrep/rows.h"
#include "source/nsysrep/session.h"

static const struct column_map string[] = {{"id", SLOT_INDEX}, {"value", 1, TEXT}, {0}};

static const struct column_map output[] = {
    {"globalPid", 1},
    {"filenameId", 2},
    {"contentId", 3},
    {0},
};

static const struct column_map thread[] = {{"nameId", 2}, {"priority", 3}, {"globalTid", 4}, {0}};

static const struct column_map gpu[] = {
    {"vmId", SLOT_OWNER},
    {"id", 1},
    {"name", 2, TEXT},
    {"busLocation", 3, TEXT},
    {"isDiscrete", 4},
    {"l2CacheSize", 10},
    {"totalMemory", 11},
    {"memoryBandwidth", 12},
    {"clockRate", 13},
    {"smCount", 14},
    {"pwGpuId", 9},
    {"uuid", 5, TEXT},
    {"luid", 6},
    {"chipName", 7, TEXT},
    {"cuDevice", 15},
    {"ctxswDevPath", 16, TEXT},
    {"ctrlDevPath", 17, TEXT},
    {"revision", 21},
    {"nodeMask", 22},
    {"constantMemory", 23},
    {"maxIPC", 24},
    {"maxRegistersPerBlock", 25},
    {"maxShmemPerBlock", 26},
    {"maxShmemPerBlockOptin", 27},
    {"maxShmemPerSm", 28},
    {"maxRegistersPerSm", 29},
    {"threadsPerWarp", 30},
    {"asyncEngines", 31},
    {"maxWarpsPerSm", 32},
    {"maxBlocksPerSm", 33},
    {"maxThreadsPerBlock", 34},
    {"maxBlockDimX", 35},
    {"maxBlockDimY", 36},
    {"maxBlockDimZ", 37},
    {"maxGridDimX", 38},
    {"maxGridDimY", 39},
    {"maxGridDimZ", 40},
    {"computeMajor", 41},
    {"computeMinor", 42},
    {"smMajor", 43},
    {"smMinor", 44},
    {0},
};

/* How releases of 2020 describe a GPU: once for each process that uses it. */
static const struct column_map cuda_gpu[] = {
    {"vmId", SLOT_OWNER},
    {"name", 1, TEXT},
    {"pciBusId", 26, TEXT},
    {"globalMemoryBandwidth", 2},
    {"globalMemorySize", 3},
    {"constantMemorySize", 4},
    {"l2CacheSize", 5},
    {"numThreadsPerWarp", 6},
    {"coreClockRate", 7},
    {"numMemcpyEngines", 8},
    {"numMultiprocessors", 9},
    {"maxIPC", 10},
    {"maxWarpsPerMultiprocessor", 11},
    {"maxBlocksPerMultiprocessor", 12},
    {"maxRegistersPerBlock", 13},
    {"maxSharedMemoryPerBlock", 14},
    {"maxThreadsPerBlock", 15},
    {"maxBlockDimX", 16},
    {"maxBlockDimY", 17},
    {"maxBlockDimZ", 18},
    {"maxGridDimX", 19},
    {"maxGridDimY", 20},
    {"maxGridDimZ", 21},
    {"computeCapabilityMajor", 22},
    {"computeCapabilityMinor", 23},
    {"deviceId", 24},
    {"pid", 25},
    {"maxSharedMemoryPerMultiprocessor", 27},
    {"maxRegistersPerMultiprocessor", 28},
    {0},
};

static const struct column_map ordinal[] = {
    {"gpuId", 1}, {"cudaId", 2}, {"pid", 3}, {"uuid", SLOT_NULL, TEXT}, {"numMultiprocessors", 6},
    {0},
};

static const struct column_map context[] = {
    {"nullStreamId", 1},
    {"hwId", 2},
    {"vmId", 3},
    {"processId", 4},
    {"deviceId", 5},
    {"contextId", 6},
    {"parentContextId", 7},
    {"isGreenContext", 8},
    {"numMultiprocessors", 9},
    {0},
};

/* The same messages, as exports had them before 2024. */
static const struct column_map null_stream[] = {
    {"streamId", 1}, {"hwId", 2},      {"vmId", 3}, {"processId", 4},
    {"deviceId", 5}, {"contextId", 6}, {0},
};

static const struct column_map stream[] = {
    {"streamId", 1},  {"hwId", 2},     {"vmId", 3}, {"processId", 4},
    {"contextId", 5}, {"priority", 6}, {"flag", 7}, {0},
};

static const struct column_map stream_name[] = {
    {"name", 1, TEXT}, {"hwId", 2},      {"vmId", 3},     {"processId", 4},
    {"deviceId", 5},   {"contextId", 6}, {"streamId", 7}, {0},
};

static const struct column_map property[] = {
    {"name", SLOT_DERIVED, TEXT},
    {"nameEnum", 1},
    {"value", 2, TEXT},
    {0},
};

/** The file has only numbers. Those without a name here, the environment among them, stay out. */
static bool derive_property(struct record *outer, struct record *inner G_GNUC_UNUSED)
{
    static const struct {
        uint64_t number;
        const char *name;
    } names[] = {
        {1, "CpuCores"},
        {2, "CpuSpeedMhz"},
        {3, "CpuArchitecture"},
        {13, "CpuDescription"},
        {205, "NvDriverVersion"},
        {600, "HardwarePlatform"},
        {601, "SoftwarePlatform"},
        {605, "OsDescription"},
        {611, "CudaDriverVersion"},
        {618, "SoftwareReleaseVersion"},
        {619, "Hostname"},
        {882, "KernelVersion"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        if (names[i].number == record_integer(outer, 1)) {
            record_set_text(outer, SLOT_DERIVED, names[i].name);
            return true;
        }
    }
    return false;
}

static const struct column_map start[] = {
    {"utcEpochNs", START_UTC_NS},
    {"utcTime", START_UTC_TEXT, TEXT},
    {"localTime", START_LOCAL_TEXT, TEXT},
    {"systemClockNs", START_SYSTEM_NS},
    {0},
};

static const struct column_map details[] = {
    {"globalVid", DETAILS_TARGET},
    {"duration", DETAILS_DURATION},
    {"startTime", DETAILS_START},
    {"stopTime", DETAILS_STOP},
    {0},
};

static const struct column_map metric_name[] = {
    {"typeId", METRIC_TYPE},
    {"sourceId", METRIC_SOURCE},
    {"typeName", METRIC_TYPE_NAME, TEXT},
    {"metricId", METRIC_ID},
    {"metricName", METRIC_NAME, TEXT},
    {0},
};

const struct table_map metadata_tables[] = {
    {"StringIds", string, .part = PART_STRINGS, .path = {1}, .is_text = true},
    {"ProcessStreams", output, .part = PART_STRINGS, .path = {2}},
    {"ThreadNames", thread, .part = PART_THREADS, .path = {1}},
    {"TARGET_INFO_GPU", gpu, .part = PART_TARGET, .path = {1, 2, 7}},
    {"TARGET_INFO_CUDA_GPU", cuda_gpu, .part = PART_TARGET, .path = {1, 2, 1}},
    {"TARGET_INFO_CUDA_DEVICE", ordinal, .part = PART_TARGET, .path = {1, 2, 9}},
    {"TARGET_INFO_CUDA_CONTEXT_INFO", context, .part = PART_TARGET, .path = {14}},
    {"TARGET_INFO_CUDA_NULL_STREAM", null_stream, .part = PART_TARGET, .path = {14}},
    {"TARGET_INFO_CUDA_STREAM", stream, .part = PART_TARGET, .path = {15}},
    {"TARGET_INFO_NVTX_CUDA_STREAM", stream_name, .part = PART_TARGET, .path = {13},
     .is_unconfirmed = true},
    {"TARGET_INFO_SYSTEM_ENV", property, .part = PART_SESSION, .path = {1, 2, 1},
     .derive = derive_property},
    {"TARGET_INFO_SESSION_START_TIME", start, .generate = session_generate_start},
    {"ANALYSIS_DETAILS", details, .generate = session_generate_details},
    {"TARGET_INFO_GPU_METRICS", metric_name, .generate = metrics_generate_names,
     .is_unconfirmed = true},
    {0},
};
