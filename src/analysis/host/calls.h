/* What threads did in CUDA calls. */
#pragma once

#include "select/selected.h"

enum call_category {
    CALL_LAUNCH,
    CALL_COPY,
    CALL_SYNCHRONISE,
    CALL_ALLOCATE,
    CALL_OTHER,
    CALL_CATEGORIES
};

struct call_nature {
    uint8_t category; /* enum call_category; memsets count as copies */
    bool is_async, is_memset;
    bool is_known;
};

struct call_nature call_nature_of(const char *name);

/** By string, for the names of the loaded calls. Kept with the trace. */
const struct call_nature *call_natures(struct trace *trace);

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
    bool has_pageable_copy;
};

/**
 * A struct blocking_call for each selected synchronise call, synchronous copy or memset, and
 * asynchronous copy of pageable memory. Kept with the selection.
 */
const GArray *blocking_calls(struct selection *selection);

/** For that and for thread_times(). */
void need_blocking_calls(struct needs *needs);
