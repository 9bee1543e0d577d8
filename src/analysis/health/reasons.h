/* What the profiler itself said about data that is missing. Needs RECORDS_DIAGNOSTICS. */
#pragma once

#include "model/trace.h"

/**
 * Its most telling message on the topic, as "The profiler said: ..."; or NULL. One about another
 * process than `pid` does not count, unless that is NO_VALUE. Free it with g_free().
 */
char *profiler_reason(const struct trace *trace, enum topic topic, int64_t pid);

/**
 * Why the capture lacks a topic that the profiler was asked for, or else how to ask. For GPU work
 * it needs the CUDA kinds counted. Free it with g_free().
 */
char *explain_lack(const struct trace *trace, enum topic topic);

/** How many records of CUDA events a message says were dropped. */
int64_t dropped_records(const char *message);
