/* Allocations and frees of the memory that GPUs use: the rows of RECORDS_GPU_MEMORY. */
#pragma once

#include "base/numbers.h"

/**
 * Start from BLANK_MEMORY_EVENT, and leave alone what the format does not say.
 *
 * A pool takes memory from the driver and hands out parts of it: one of CUDA's, or a framework's
 * caching allocator. Its totals tell what it held before the capture began. An event of no bytes
 * and no address only updates them.
 *
 * PyTorch's `[memory]` event on a GPU is of MEMORY_DEVICE in FRAMEWORK_POOL, with "Total Allocated"
 * as `pool_used` and "Total Reserved" as `pool_reserved`. Those of the CPU do not belong here.
 */
struct memory_event {
    int64_t time;          /* with the trace's shift added */
    int64_t pid, tid;      /* without a tid, the thread is that of the call with the correlation */
    int64_t gpu;           /* as in a track; NO_VALUE for memory of the host */
    int64_t kind;          /* enum memory_kind */
    int64_t address;       /* pairs a free with its allocation */
    int64_t bytes;         /* negative for a free */
    int64_t correlation;   /* of the call that did it */
    int64_t name;          /* a string: the variable, for static memory */
    int64_t pool;          /* any number that tells the pools of a process and GPU apart */
    int64_t pool_used;     /* bytes that the pool has handed out, after this event */
    int64_t pool_reserved; /* bytes that it holds, after this event; they include the used ones */
};

#define BLANK_MEMORY_EVENT                                                                \
    ((struct memory_event){NO_VALUE, NO_VALUE, NO_VALUE, NO_VALUE, NO_VALUE, NO_VALUE, 0, \
                           NO_VALUE, 0, NO_VALUE, NO_VALUE, NO_VALUE})

/** The pool of a framework's allocator. What bypasses that allocator is then not recorded. */
#define FRAMEWORK_POOL INT64_C(-1)

/** The same fields as columns. */
enum usage_field {
    USAGE_TIME,
    USAGE_PID,
    USAGE_TID,
    USAGE_GPU,
    USAGE_KIND,
    USAGE_ADDRESS,
    USAGE_BYTES,
    USAGE_CORRELATION,
    USAGE_NAME,
    USAGE_POOL,
    USAGE_POOL_USED,
    USAGE_POOL_RESERVED,
    USAGE_FIELDS,
};
