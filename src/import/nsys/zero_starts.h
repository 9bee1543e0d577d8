/* What an importer knows about rows that start at 0; see timeless.h. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

/** Starts as all zeros, which takes every start of 0 as true. */
struct zero_starts {
    atomic_bool are_doubted; /* a scan has met one that may be false */
    bool are_settled;
    int64_t first_cuda_ns, first_ns; /* the earliest other start, if it is long after 0; else 0 */
};
