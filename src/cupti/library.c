#include "cupti/library.h"

#include <dlfcn.h>
#include <string.h>

#ifndef NSPAN_CUPTI_DIR
#define NSPAN_CUPTI_DIR ""
#endif

#define ADVICE                                                                    \
    "install the CUDA toolkit or `conda install -c conda-forge cuda-cupti-dev`, " \
    "or set NSPAN_CUPTI to the path of libcupti.so; no GPU is needed"

static const char *const function_names[CUPTI_FUNCTIONS] = {
    [CUPTI_LIST_CHIPS] = "cuptiProfilerHostGetSupportedChips",
    [CUPTI_OPEN_HOST] = "cuptiProfilerHostInitialize",
    [CUPTI_CLOSE_HOST] = "cuptiProfilerHostDeinitialize",
    [CUPTI_LIST_METRICS] = "cuptiProfilerHostGetBaseMetrics",
    [CUPTI_LIST_SUBMETRICS] = "cuptiProfilerHostGetSubMetrics",
    [CUPTI_DESCRIBE_METRIC] = "cuptiProfilerHostGetMetricProperties",
    [CUPTI_ADD_METRICS] = "cuptiProfilerHostConfigAddMetrics",
    [CUPTI_MEASURE_IMAGE] = "cuptiProfilerHostGetConfigImageSize",
    [CUPTI_FILL_IMAGE] = "cuptiProfilerHostGetConfigImage",
    [CUPTI_COUNT_PASSES] = "cuptiProfilerHostGetNumOfPasses",
    [CUPTI_START_PROFILER] = "cuptiProfilerInitialize",
    [CUPTI_NAME_CHIP] = "cuptiDeviceGetChipName",
    [CUPTI_EVALUATE] = "cuptiProfilerHostEvaluateToGpuValues",
    [CUPTI_PM_AVAILABILITY] = "cuptiPmSamplingGetCounterAvailability",
    [CUPTI_PM_ENABLE] = "cuptiPmSamplingEnable",
    [CUPTI_PM_DISABLE] = "cuptiPmSamplingDisable",
    [CUPTI_PM_CONFIGURE] = "cuptiPmSamplingSetConfig",
    [CUPTI_PM_MEASURE_DATA] = "cuptiPmSamplingGetCounterDataSize",
    [CUPTI_PM_CLEAR_DATA] = "cuptiPmSamplingCounterDataImageInitialize",
    [CUPTI_PM_START] = "cuptiPmSamplingStart",
    [CUPTI_PM_STOP] = "cuptiPmSamplingStop",
    [CUPTI_PM_DECODE] = "cuptiPmSamplingDecodeData",
    [CUPTI_PM_COUNT_SAMPLES] = "cuptiPmSamplingGetCounterDataInfo",
    [CUPTI_PM_DESCRIBE_SAMPLE] = "cuptiPmSamplingCounterDataGetSampleInfo",
    [NVPERF_MEASURE_EVALUATOR] = "NVPW_CUDA_MetricsEvaluator_CalculateScratchBufferSize",
    [NVPERF_OPEN_EVALUATOR] = "NVPW_CUDA_MetricsEvaluator_Initialize",
    [NVPERF_CLOSE_EVALUATOR] = "NVPW_MetricsEvaluator_Destroy",
    [NVPERF_FIND_METRIC] = "NVPW_MetricsEvaluator_ConvertMetricNameToMetricEvalRequest",
    [NVPERF_LIST_COUNTERS] = "NVPW_MetricsEvaluator_GetMetricRawDependencies",
    [NVPERF_OPEN_SCHEDULE] = "NVPW_CUDA_RawCounterConfig_Create",
    [NVPERF_CLOSE_SCHEDULE] = "NVPW_RawCounterConfig_Destroy",
    [NVPERF_LIST_DOMAINS] = "NVPW_RawCounterConfig_GetAllAvailableRawCounterDomains",
    [NVPERF_NAME_DOMAIN] = "NVPW_RawCounterConfig_RawCounterDomainToString",
    [NVPERF_DESCRIBE_COUNTER] = "NVPW_RawCounterConfig_GetRawCounterProperties",
    [NVPERF_BEGIN_GROUP] = "NVPW_RawCounterConfig_BeginPassGroup",
    [NVPERF_ADD_COUNTERS] = "NVPW_RawCounterConfig_AddRawCounters",
    [NVPERF_END_GROUP] = "NVPW_RawCounterConfig_EndPassGroup",
    [NVPERF_FINISH_SCHEDULE] = "NVPW_RawCounterConfig_GenerateConfigImage",
    [NVPERF_COUNT_PASSES] = "NVPW_RawCounterConfig_GetNumPasses",
};

enum { FIRST_OPTIONAL = CUPTI_START_PROFILER, FIRST_OF_NVPERF = NVPERF_MEASURE_EVALUATOR };

static int (*functions[CUPTI_FUNCTIONS])(struct cupti_head *block);
static int (*read_clock)(int64_t *ns);
static int last_result;
static bool is_loaded;

/** False if it does not load, or is too old to have the host API. */
static bool load_file(const char *path)
{
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!library)
        return false;
    for (size_t i = 0; i < FIRST_OF_NVPERF; i++) {
        functions[i] = (int (*)(struct cupti_head *))dlsym(library, function_names[i]);
        if (!functions[i] && i < FIRST_OPTIONAL) {
            dlclose(library);
            return false;
        }
    }
    read_clock = dlsym(library, "cuptiGetTimestamp");
    /* CUPTI asks for its other half by name, and would miss it outside the library path. */
    g_autofree char *folder = g_path_get_dirname(path);
    g_autofree char *other_half = g_build_filename(folder, "libnvperf_host.so", NULL);
    library = dlopen(strchr(path, '/') ? other_half : "libnvperf_host.so", RTLD_NOW | RTLD_LOCAL);
    for (size_t i = FIRST_OF_NVPERF; library && i < CUPTI_FUNCTIONS; i++)
        functions[i] = (int (*)(struct cupti_head *))dlsym(library, function_names[i]);
    return is_loaded = true;
}

/** With a NULL `folder`, wherever the system looks for libraries. */
static bool load_from(const char *folder)
{
    static const char *const names[] = {"libcupti.so", "libcupti.so.13", "libcupti.so.12"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        g_autofree char *path = folder ? g_build_filename(folder, names[i], NULL) : NULL;
        if (load_file(path ? path : names[i]))
            return true;
    }
    return false;
}

static bool load_under(const char *root)
{
    static const char *const folders[] = {"lib64", "lib", "extras/CUPTI/lib64"};
    for (size_t i = 0; root && *root && i < G_N_ELEMENTS(folders); i++) {
        g_autofree char *folder = g_build_filename(root, folders[i], NULL);
        if (load_from(folder))
            return true;
    }
    return false;
}

bool cupti_load(GError **error)
{
    const char *named = g_getenv("NSPAN_CUPTI");
    if (is_loaded)
        return true;
    if (named && *named)
        return (g_file_test(named, G_FILE_TEST_IS_DIR) ? load_from(named) : load_file(named)) ||
               fail(error, ERROR_INPUT, "NSPAN_CUPTI: %s is no usable CUPTI library; " ADVICE,
                    named);
    return load_under(g_getenv("CONDA_PREFIX")) || load_under(g_getenv("CUDA_HOME")) ||
           load_under(g_getenv("CUDA_PATH")) || (*NSPAN_CUPTI_DIR && load_from(NSPAN_CUPTI_DIR)) ||
           load_from(NULL) || load_under("/usr/local/cuda") || load_under("/opt/cuda") ||
           fail(error, ERROR_INPUT,
                "this needs NVIDIA's CUPTI library, and none was found; " ADVICE);
}

bool cupti_call(enum cupti_function function, struct cupti_head *block, size_t size)
{
    *block = (struct cupti_head){size};
    last_result = functions[function] ? functions[function](block) : -1;
    return last_result == 0;
}

bool cupti_call_on(enum cupti_function function, void *object)
{
    struct {
        struct cupti_head head;
        void *object;
    } block = {.object = object};
    return object && CUPTI_CALL(function, block, object);
}

int cupti_last_result(void)
{
    return last_result;
}

int64_t cupti_clock_ns(void)
{
    int64_t ns = 0;
    if (read_clock)
        read_clock(&ns);
    return ns;
}
