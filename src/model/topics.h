/* What a capture can lack. Its importer knows how to get each next time; see trace_advice(). */
#pragma once

#include "model/spans.h"

/** A built-in kind is a topic too, under its own number. */
enum topic {
    TOPIC_ANY_EVENTS = BUILTIN_KINDS,
    TOPIC_GPU_WORK,
    TOPIC_GPUS,
    TOPIC_COLLECTIVES,
    TOPIC_FRAMES,
    TOPIC_GRAPH_NODES,
    TOPIC_WORK_IN_GRAPHS,
    TOPIC_CPU_SAMPLES,
    TOPIC_THREAD_ACTIVITY,
    TOPIC_OS_STACKS,
    TOPIC_CALL_STACKS,
    TOPIC_GPU_METRICS,
    TOPIC_SOC_METRICS,
    TOPIC_ENGINE_EVENTS,
    TOPIC_GENERIC_EVENTS,
    TOPIC_SYSTEM_CALLS,
    TOPIC_OUTPUT,
    TOPIC_GPU_MEMORY,
    TOPIC_UNIFIED_MEMORY,
    TOPIC_CPU_FAULTS,
    TOPIC_WDDM_PACKETS,
    TOPIC_NETWORK_METRICS,
    TOPIC_PM_SAMPLES,
    TOPIC_PC_SAMPLES,
    TOPICS,
};
