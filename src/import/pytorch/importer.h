/* What the files of this folder share while they turn events into the model. */
#pragma once

#include "model/builder.h"
#include "source/json/trace_events.h"

/** The arguments of events that mean something to the model. */
enum field {
    FIELD_OTHER,   /* becomes an argument of the span */
    FIELD_IGNORED, /* the profiler's own numbering, or what other fields imply */
    FIELD_LABEL,
    FIELD_DEVICE,
    FIELD_CONTEXT,
    FIELD_STREAM,
    FIELD_CORRELATION,
    FIELD_BYTES,
    FIELD_GRID,
    FIELD_BLOCK,
    FIELD_REGISTERS,
    FIELD_GRAPH_NODE,
    FIELD_AWAITED_STREAM,
    FIELD_AWAITED_RECORD,
    FIELD_MEMORY_DEVICE_TYPE,
    FIELD_MEMORY_DEVICE,
    FIELD_MEMORY_ADDRESS,
    FIELD_MEMORY_BYTES,
    FIELD_MEMORY_USED,
    FIELD_MEMORY_RESERVED,
    FIELDS,
};

/** Events that become no span. */
enum omission { OMIT_PROJECTION, OMIT_HOST_MEMORY, OMIT_COUNTER, OMIT_END, OMIT_OTHER, OMISSIONS };

struct json_import {
    struct trace *trace;
    bool is_pytorch, is_hip;
    int64_t base_ns; /* the wall clock at the file's time 0, if it says; else 0 */
    int64_t rank;    /* or NO_VALUE */
    size_t omitted[OMISSIONS];
    struct keys fields;     /* an argument's name to its enum field */
    struct keys categories; /* a category to its struct category */
    struct keys namings;    /* see name_kernel_from() */
    struct keys labels;     /* (pid, tid or NO_VALUE) to a uint32_t name */
    struct keys begun;      /* (pid, tid or id, name) to a GArray of the rows that are open */

    /* The GPU's events do not name their process, so their tracks wait for assign_owners(). */
    struct keys drafts; /* each key is a struct track */
};

/** An event, with its known arguments picked out. */
struct event_reading {
    struct json_import *import;
    const struct trace_event *event;
    uint32_t name;                       /* a string */
    uint32_t names[MAX_EVENT_ARGUMENTS]; /* of the arguments */
    uint8_t meanings[MAX_EVENT_ARGUMENTS];
    struct json_text fields[FIELDS];
};

static inline uint32_t intern_text(const struct json_import *import, struct json_text text)
{
    enum { LONGEST_TEXT = 1 << 20 };
    return text.size
               ? strings_intern(import->trace->strings, text.bytes, MIN(text.size, LONGEST_TEXT))
               : 0;
}

static inline int64_t field_integer(const struct event_reading *reading, enum field field)
{
    return json_scaled(reading->fields[field], 0);
}

/* arguments.c */

void learn_fields(struct json_import *import);
void read_fields(struct event_reading *reading);

/** With `all`, also those that mean something to other kinds of span. */
void add_arguments(const struct event_reading *reading, size_t kind, size_t row, bool all);

/* events.c */

struct category {
    bool is_known, is_of_pytorch;
    size_t kind;
};

void learn_categories(struct json_import *import);
void import_event(void *import, const struct trace_event *event);

/** Ends the ranges that are still open, with the capture. */
void close_begun(struct json_import *import);

/* gpu_events.c */

/** `kind` is one of the GPU's, or KIND_SYNC or KIND_OVERHEAD. */
void add_gpu_span(const struct event_reading *reading, size_t kind, struct interval time);
void add_memory_event(const struct event_reading *reading, const struct track *thread,
                      int64_t time);

/* owners.c */

/** Gives the GPU's events their processes, and returns the only or first one; or NO_VALUE. */
int64_t assign_owners(struct json_import *import);

/* metadata.c */

void import_metadata(void *import, const struct json_member *member);

/** Once all events are read: GPUs, names and the rank. */
void describe_processes(struct json_import *import, int64_t main_pid);
