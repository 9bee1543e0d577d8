/*
 * A test double of CUPTI's PM sampling on an A100. The catalogue and the scheduling of passes are
 * those of the real CUPTI, to which this is linked. PM_DOUBLE names a fault to show.
 */
#include "scenario.h"

#include <cupti_pmsampling.h>
#include <cupti_profiler_host.h>
#include <cupti_profiler_target.h>
#include <cupti_target.h>

#define SIZED(type) CHECK(block->structSize == type##_STRUCT_SIZE)

struct CUpti_PmSampling_Object {
    size_t ordinal;
    int64_t interval_ns, next_ns;
};

struct double_image {
    size_t ordinal, count, room;
    int64_t first_ns;
};

static int has_fault(const char *fault)
{
    const char *named = getenv("PM_DOUBLE");
    return named && strcmp(named, fault) == 0;
}

CUptiResult cuptiProfilerInitialize(CUpti_Profiler_Initialize_Params *block)
{
    SIZED(CUpti_Profiler_Initialize_Params);
    return CUPTI_SUCCESS;
}

CUptiResult cuptiDeviceGetChipName(CUpti_Device_GetChipName_Params *block)
{
    SIZED(CUpti_Device_GetChipName_Params);
    block->pChipName = "GA100";
    return CUPTI_SUCCESS;
}

CUptiResult
cuptiPmSamplingGetCounterAvailability(CUpti_PmSampling_GetCounterAvailability_Params *block)
{
    SIZED(CUpti_PmSampling_GetCounterAvailability_Params);
    block->counterAvailabilityImageSize = 0;
    return has_fault("forbidden") ? CUPTI_ERROR_INSUFFICIENT_PRIVILEGES : CUPTI_SUCCESS;
}

CUptiResult cuptiPmSamplingEnable(CUpti_PmSampling_Enable_Params *block)
{
    static CUpti_PmSampling_Object samplers[2];
    SIZED(CUpti_PmSampling_Enable_Params);
    block->pPmSamplingObject = &samplers[block->deviceIndex];
    block->pPmSamplingObject->ordinal = block->deviceIndex;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiPmSamplingSetConfig(CUpti_PmSampling_SetConfig_Params *block)
{
    SIZED(CUpti_PmSampling_SetConfig_Params);
    CUpti_Profiler_Host_GetNumOfPasses_Params passes = {
        CUpti_Profiler_Host_GetNumOfPasses_Params_STRUCT_SIZE, NULL, block->configSize,
        (uint8_t *)block->pConfig};
    CHECK(cuptiProfilerHostGetNumOfPasses(&passes) == CUPTI_SUCCESS && passes.numOfPasses == 1);
    CHECK(block->triggerMode == CUPTI_PM_SAMPLING_TRIGGER_MODE_GPU_TIME_INTERVAL);
    block->pPmSamplingObject->interval_ns = (int64_t)block->samplingInterval;
    return CUPTI_SUCCESS;
}

static uint32_t most_samples;

CUptiResult cuptiPmSamplingGetCounterDataSize(CUpti_PmSampling_GetCounterDataSize_Params *block)
{
    SIZED(CUpti_PmSampling_GetCounterDataSize_Params);
    most_samples = block->maxSamples;
    block->counterDataSize = sizeof(struct double_image);
    return CUPTI_SUCCESS;
}

CUptiResult cuptiPmSamplingCounterDataImageInitialize(
    CUpti_PmSampling_CounterDataImage_Initialize_Params *block)
{
    SIZED(CUpti_PmSampling_CounterDataImage_Initialize_Params);
    *(struct double_image *)block->pCounterData =
        (struct double_image){block->pPmSamplingObject->ordinal, 0, most_samples};
    return CUPTI_SUCCESS;
}

CUptiResult cuptiPmSamplingStart(CUpti_PmSampling_Start_Params *block)
{
    SIZED(CUpti_PmSampling_Start_Params);
    block->pPmSamplingObject->next_ns = clock_ns(CLOCK_REALTIME);
    return CUPTI_SUCCESS;
}

CUptiResult cuptiPmSamplingStop(CUpti_PmSampling_Stop_Params *block)
{
    SIZED(CUpti_PmSampling_Stop_Params);
    return CUPTI_SUCCESS;
}

CUptiResult cuptiPmSamplingDisable(CUpti_PmSampling_Disable_Params *block)
{
    SIZED(CUpti_PmSampling_Disable_Params);
    return CUPTI_SUCCESS;
}

CUptiResult cuptiPmSamplingDecodeData(CUpti_PmSampling_DecodeData_Params *block)
{
    SIZED(CUpti_PmSampling_DecodeData_Params);
    CUpti_PmSampling_Object *sampler = block->pPmSamplingObject;
    struct double_image *image = (void *)block->pCounterDataImage;
    CHECK(!image->count);
    size_t due = (clock_ns(CLOCK_REALTIME) - sampler->next_ns) / sampler->interval_ns;
    image->count = due < image->room ? due : image->room;
    image->first_ns = sampler->next_ns - (has_fault("clock") ? INT64_C(100000000000) : 0);
    sampler->next_ns += (int64_t)image->count * sampler->interval_ns;
    block->decodeStopReason = due > image->room
                                  ? CUPTI_PM_SAMPLING_DECODE_STOP_REASON_COUNTER_DATA_FULL
                                  : CUPTI_PM_SAMPLING_DECODE_STOP_REASON_END_OF_RECORDS;
    block->overflow = has_fault("overflow");
    return CUPTI_SUCCESS;
}

CUptiResult cuptiPmSamplingGetCounterDataInfo(CUpti_PmSampling_GetCounterDataInfo_Params *block)
{
    SIZED(CUpti_PmSampling_GetCounterDataInfo_Params);
    block->numCompletedSamples = ((const struct double_image *)block->pCounterDataImage)->count;
    return CUPTI_SUCCESS;
}

CUptiResult
cuptiPmSamplingCounterDataGetSampleInfo(CUpti_PmSampling_CounterData_GetSampleInfo_Params *block)
{
    SIZED(CUpti_PmSampling_CounterData_GetSampleInfo_Params);
    int64_t interval = block->pPmSamplingObject->interval_ns;
    block->startTimestamp = ((const struct double_image *)block->pCounterDataImage)->first_ns +
                            block->sampleIndex * interval;
    block->endTimestamp = block->startTimestamp + interval;
    return CUPTI_SUCCESS;
}

/** A value is 10 times the ordinal, plus the metric's place, plus a half. */
CUptiResult
cuptiProfilerHostEvaluateToGpuValues(CUpti_Profiler_Host_EvaluateToGpuValues_Params *block)
{
    SIZED(CUpti_Profiler_Host_EvaluateToGpuValues_Params);
    const struct double_image *image = (const void *)block->pCounterDataImage;
    CHECK(block->rangeIndex < image->count);
    for (size_t i = 0; i < block->numMetrics; i++)
        block->pMetricValues[i] = (double)(10 * image->ordinal + i) + 0.5;
    return CUPTI_SUCCESS;
}
