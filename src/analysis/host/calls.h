/* What threads did in CUDA calls. */
#pragma once

#include "analysis/host/call_natures.h"
#include "select/selected.h"

/** Whether the call that queued a span of a GPU kind waits for it, as CUDA documents. */
bool work_blocks_call(const struct spans *work, size_t row, struct call_nature call);
void need_copy_memory(struct needs *needs);

/** A thread's time in the window. A call inside another counts for the outer one. */
struct thread_time {
    int64_t pid, tid;
    int64_t in_category[CALL_CATEGORIES];
    struct interval last; /* the last call seen */
    int64_t reached;      /* the latest end seen */
};

/** A struct thread_time for each thread with selected calls, in no order. */
GArray *thread_times(struct selection *selection);

/** A call that waited for the GPU. The parts are cut to the window, and add up to the total. */
struct blocking_call {
    uint32_t row;
    int64_t total;
    int64_t waiting;  /* earlier GPU work of its process was running */
    int64_t transfer; /* its own copy was running */
    int64_t other;    /* neither: staging through pinned memory, driver latency */
    int64_t unknown;  /* neither, but work that the capture lacks may have been */
    bool has_pageable_copy;
};

/**
 * A struct blocking_call for each selected synchronise call, and each copy or memset that
 * work_blocks_call() accepts. Kept with the selection.
 */
const GArray *blocking_calls(struct selection *selection);

/** For that and for thread_times(). */
void need_blocking_calls(struct needs *needs);
