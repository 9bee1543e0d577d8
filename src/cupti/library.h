/* Finds CUPTI at run time. Nothing of it is needed to build. */
#pragma once

#include "base/error.h"

#include <stddef.h>

/** The functions of the profiler host API that nspan calls. */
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
