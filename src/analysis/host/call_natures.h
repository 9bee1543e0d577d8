/* What a CUDA call does, by its name. */
#pragma once

#include "model/trace.h"

enum call_category {
    CALL_LAUNCH,
    CALL_COPY,
    CALL_SYNCHRONISE,
    CALL_ALLOCATE,
    CALL_OTHER,
    CALL_CATEGORIES
};

/** What a call does to the order of things, apart from launching. */
enum call_effect {
    NO_EFFECT,
    POLLS,
    RECORDS_EVENT,
    MAKES_STREAM_WAIT,
    WAITS_FOR_DEVICE, /* this and the rest block the thread */
    WAITS_FOR_STREAM,
    WAITS_FOR_EVENT,
};

/** What a call leaves in the capture, if it succeeds. */
enum queueing {
    QUEUES_NOTHING,
    QUEUES_KERNELS, /* or a graph */
    QUEUES_COPY,    /* or a memset; nothing if it is of no bytes */
    BEGINS_CAPTURE, /* of a stream into a graph */
    ENDS_CAPTURE,
};

struct call_nature {
    uint8_t category; /* enum call_category; memsets count as copies */
    bool is_async, is_memset, is_free;
    bool is_known;
    uint8_t effect;   /* enum call_effect */
    uint8_t queueing; /* enum queueing */
};

struct call_nature call_nature_of(const char *name);

/** By string, for the names of the loaded calls. Kept with the trace. */
const struct call_nature *call_natures(struct trace *trace);
