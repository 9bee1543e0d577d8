/* The times when a GPU had nothing to do, and what the CPU did meanwhile. */
#pragma once

#include "model/launches.h"
#include "select/selected.h"

struct gap {
    int64_t gpu;
    struct interval time;

    /* Set by explain_gaps(). Rows are NO_ROW, and numbers NO_VALUE, where nothing is known. */
    struct work next; /* the work that ended the gap */
    int64_t pid, tid; /* the thread that launched it */
    int64_t in_cuda, in_os, on_core;

    /* Strings, or 0. */
    uint32_t cuda_name, os_name; /* that thread's longest call of each sort in the gap */
    uint32_t call_name;          /* the longer of the two */
    uint32_t range_name;         /* its innermost NVTX range over most of the gap */
};

/**
 * The `most` longest gaps (struct gap) in the window that last `shortest` or more, longest first.
 * `*count` becomes the number of all that last so long.
 */
GArray *find_gaps(struct selection *selection, int64_t shortest, size_t most, size_t *count);

void explain_gaps(struct selection *selection, GArray *gaps);

/** For both functions. */
void need_gaps(struct needs *needs);
