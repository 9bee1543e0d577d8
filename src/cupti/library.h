/* Finds CUPTI at run time. Nothing of it is needed to build. */
#pragma once

#include "base/error.h"

#include <stddef.h>
#include <stdint.h>

/** What nspan calls of the profiler host API, of PM sampling, and of libnvperf_host beneath them.
 */
enum cupti_function {
    CUPTI_LIST_CHIPS,
    CUPTI_OPEN_HOST,
    CUPTI_CLOSE_HOST,
    CUPTI_LIST_METRICS,
    CUPTI_LIST_SUBMETRICS,
    CUPTI_DESCRIBE_METRIC,
    CUPTI_ADD_METRICS,
    CUPTI_MEASURE_IMAGE,
    CUPTI_FILL_IMAGE,
    CUPTI_COUNT_PASSES,
    CUPTI_START_PROFILER,
    CUPTI_NAME_CHIP,
    CUPTI_EVALUATE,
    CUPTI_PM_AVAILABILITY,
    CUPTI_PM_ENABLE,
    CUPTI_PM_DISABLE,
    CUPTI_PM_CONFIGURE,
    CUPTI_PM_MEASURE_DATA,
    CUPTI_PM_CLEAR_DATA,
    CUPTI_PM_START,
    CUPTI_PM_STOP,
    CUPTI_PM_DECODE,
    CUPTI_PM_COUNT_SAMPLES,
    CUPTI_PM_DESCRIBE_SAMPLE,
    NVPERF_MEASURE_EVALUATOR,
    NVPERF_OPEN_EVALUATOR,
    NVPERF_CLOSE_EVALUATOR,
    NVPERF_FIND_METRIC,
    NVPERF_LIST_COUNTERS,
    NVPERF_OPEN_SCHEDULE,
    NVPERF_CLOSE_SCHEDULE,
    NVPERF_LIST_DOMAINS,
    NVPERF_NAME_DOMAIN,
    NVPERF_DESCRIBE_COUNTER,
    NVPERF_BEGIN_GROUP,
    NVPERF_ADD_COUNTERS,
    NVPERF_END_GROUP,
    NVPERF_FINISH_SCHEDULE,
    NVPERF_COUNT_PASSES,
    CUPTI_FUNCTIONS,
};

/** Each function takes one block of arguments, which starts with this. */
struct cupti_head {
    size_t size;
    void *reserved;
};

/** The error says how to get CUPTI. It stays loaded for good. One thread at a time. */
bool cupti_load(GError **error);

/** After cupti_load(). `size` runs to the end of the block's last field. */
bool cupti_call(enum cupti_function function, struct cupti_head *block, size_t size);

/** For a function that takes only an object. False, without a call, if that is NULL. */
bool cupti_call_on(enum cupti_function function, void *object);

/** The CUptiResult of the last cupti_call(). */
int cupti_last_result(void);

/** After cupti_load(): the time on CUPTI's own clock. */
int64_t cupti_clock_ns(void);

#define SIZE_THROUGH(block, last) (offsetof(__typeof__(block), last) + sizeof((block).last))
#define CUPTI_CALL(function, block, last) \
    cupti_call(function, &(block).head, SIZE_THROUGH(block, last))
