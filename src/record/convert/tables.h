/* Writes rows in the schema of Nsight Systems' export. A table appears with its first row. */
#pragma once

#include "base/error.h"
#include "base/guard.h"
#include "base/numbers.h"

#include <string.h>

enum export_table {
    TO_STRINGS,
    TO_RECORDING,
    TO_EXPORT_FACTS,
    TO_CAPTURE_FACTS,
    TO_SYSTEM_FACTS,
    TO_START_TIME,
    TO_DETAILS,
    TO_DIAGNOSTICS,
    TO_PROCESSES,
    TO_THREADS,
    TO_RANKS,
    TO_OUTPUT,
    TO_OVERHEAD,
    TO_NVTX,
    TO_OS_CALLS,
    TO_OS_STACKS,
    TO_SAMPLES,
    TO_SAMPLE_STACKS,
    TO_SCHEDULING,
    TO_GPUS,
    TO_ORDINALS,
    TO_CONTEXTS,
    TO_STREAMS,
    TO_CUDA_CALLS,
    TO_KERNELS,
    TO_COPIES,
    TO_MEMSETS,
    TO_GRAPHS,
    TO_SYNCS,
    TO_CUDA_EVENTS,
    TO_MEMORY,
    TO_METRICS,
    TO_METRIC_NAMES,
    EXPORT_TABLES,
};

struct export_file;

/** `path` is an empty file. A failure, here or later, is told by export_file_finish(). */
struct export_file *export_file_create(const char *path);
bool export_file_finish(struct export_file *file, const char *name, GError **error);
void export_file_destroy(struct export_file *file);
DEFINE_GUARD(export_file, export_file_destroy)

/** The text's id in StringIds. */
int64_t export_string(struct export_file *file, const char *text);

/** Columns after the last value are NULL, as are those given NO_VALUE. */
void export_row(struct export_file *file, enum export_table table, const int64_t *values,
                size_t count);

#define EXPORT_ROW(file, table, ...)                        \
    export_row(file, table, (const int64_t[]){__VA_ARGS__}, \
               sizeof((const int64_t[]){__VA_ARGS__}) / sizeof(int64_t))

/** The value for a TEXT column. */
static inline int64_t as_text(const char *text)
{
    return text ? (intptr_t)text : NO_VALUE;
}

/** The value for a REAL column. */
static inline int64_t as_real(double real)
{
    int64_t bits;
    memcpy(&bits, &real, sizeof bits);
    return bits == NO_VALUE ? 0 : bits; /* -0 */
}

/** Also a process's, with a `tid` of 0. */
static inline int64_t global_tid(int64_t pid, int64_t tid)
{
    return INT64_C(1) << 48 | (pid & 0xffffff) << 24 | (tid & 0xffffff);
}
