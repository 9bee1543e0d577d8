/* Which field of which message becomes which column of the export. */
#pragma once

#include "source/nsysrep/container.h"
#include "source/nsysrep/record.h"

enum column_trait {
    INNER = 1 << 0, /* the slot is in the table's inner message */
    TEXT = 1 << 1,  /* as declared in SQL; a column is otherwise an integer */
    REAL = 1 << 2,
    UNCONFIRMED = 1 << 3, /* no export beside a .nsys-rep has had a value here */
};

struct column_map {
    const char *name; /* NULL ends a list */
    uint8_t slot;
    uint8_t flags;
    uint8_t older_slot; /* read where `slot` is absent */
};

enum event_kind {
    EVENT_UNDECODED,
    EVENT_UNEXPORTED, /* bookkeeping that NVIDIA's export leaves out too */
    EVENT_KERNEL,
    EVENT_MEMCPY,
    EVENT_MEMSET,
    EVENT_SYNC,
    EVENT_CUDA_EVENT,
    EVENT_GRAPH_LAUNCH,
    EVENT_GRAPH,
    EVENT_GRAPH_NODE,
    EVENT_CUDA_CALL,
    EVENT_OS_CALL,
    EVENT_CUDNN_CALL,
    EVENT_CUBLAS_CALL,
    EVENT_OPENACC,
    EVENT_ENCODER_CALL,
    EVENT_DECODER_CALL,
    EVENT_JPEG_CALL,
    EVENT_GL_CALL,
    EVENT_GL_WORKLOAD,
    EVENT_PROFILER_OVERHEAD,
    EVENT_CUDA_OVERHEAD,
    EVENT_NVTX,
    EVENT_SAMPLE,
    EVENT_SCHEDULING,
    EVENT_DIAGNOSTIC,
    EVENT_PROCESS,
    EVENT_MEMORY_USAGE,
    EVENT_MEMORY_POOL,
    EVENT_CONTEXT_SWITCH,
    EVENT_GPU_METRICS,
    EVENT_KIND_COUNT,
};

struct nsysrep;
struct rows;

struct table_map {
    const char *name; /* NULL ends a list */
    const struct column_map *columns;

    /* Rows come from events of one kind, */
    enum event_kind kind;
    uint8_t inner; /* the field that holds the inner message */
    bool is_stack; /* that field repeats, and each occurrence is a row */

    /* or from the messages at a path of field numbers, */
    uint8_t path[4]; /* ends at 0 */
    bool is_text;    /* they are bare strings, which go to slot 1 */
    enum part part;

    /* or from a function. */
    bool (*generate)(const struct nsysrep *file, struct rows *rows, GError **error);

    /** Fills in computed slots, and returns false if the export has no such row. Optional. */
    bool (*derive)(struct record *outer, struct record *inner);

    unsigned since;      /* the first RELEASE() whose export has the table, where that matters */
    bool is_unconfirmed; /* no export beside a .nsys-rep has had rows */
};

extern const struct table_map event_tables[], metadata_tables[], enum_tables[];

/** The slots of both GPU metric tables. */
enum {
    METRIC_TIME = 1,
    METRIC_TYPE,
    METRIC_TYPE_NAME,
    METRIC_SOURCE,
    METRIC_ID,
    METRIC_VALUE,
    METRIC_NAME,
};
