/* A profiled launch's arithmetic against its memory traffic, and the GPU's peaks of both. */
#pragma once

#include <glib.h>
#include <stdint.h>

enum arithmetic {
    ARITHMETIC_FP32,
    ARITHMETIC_FP64,
    ARITHMETIC_FP16,
    ARITHMETIC_TENSOR,
    ARITHMETIC_OTHER
};

enum memory_level { LEVEL_DRAM, LEVEL_L2, LEVEL_L1, LEVEL_OTHER };

/** One precision against one level. The rates are per second, and all but `bytes` are above 0. */
struct roofline_point {
    uint32_t precision; /* a string: "fp32", "tensor bf16 to fp32" */
    enum memory_level level;
    double operations, peak_operations;
    double bytes, peak_bytes;
};

struct roofline {
    GArray *points;    /* of struct roofline_point, for the precisions that it uses; or NULL */
    unsigned measured; /* a bit for each enum arithmetic that was collected, used or not */
};
