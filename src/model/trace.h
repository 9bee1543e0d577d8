/*
 * One capture in memory. An importer fills it through builder.h, as far as load.h asks. The
 * functions here only read, and what they read must have been loaded. One thread at a time.
 */
#pragma once

#include "base/derived.h"
#include "base/keys.h"
#include "base/strings.h"
#include "model/counters.h"
#include "model/generic.h"
#include "model/profile.h"
#include "model/records.h"
#include "model/spans.h"
#include "model/stacks.h"
#include "model/topics.h"

#include <pthread.h>

struct gpu {
    int64_t id;
    int64_t ordinal;          /* in processes that `ordinals` does not list; or NO_VALUE */
    uint32_t name, bus, uuid; /* strings */
    int64_t multiprocessors;  /* not positive if unknown */
    uint32_t chip;            /* a string, such as GA100; 0 if unknown */
    bool lacks_cuda;          /* a display adapter of another make */
};

struct gpus {
    GArray *list;         /* of struct gpu, by id */
    struct keys ordinals; /* (pid, ordinal) to an int64_t GPU id */
};

/** A line about the file, for `nspan info`. The texts last as long as the trace. */
struct fact {
    const char *topic, *text;
    bool is_warning;
};

struct session {
    int64_t utc_ns;        /* the wall clock at time 0, or NO_VALUE */
    int64_t core_count;    /* or NO_VALUE */
    uint32_t host, launch; /* strings: the machine, and the program's name */
};

/** What a trace holds besides spans. */
enum trace_part {
    PART_FILE, /* the facts that opening finds; always there */
    PART_GPUS,
    PART_SESSION,
    PART_ENVIRONMENT,
    PART_COUNTERS,        /* whose samples may be merged */
    PART_COUNTER_SAMPLES, /* none is; only with the part before */
    PART_GENERIC_CLASSES,
    PART_GENERIC_EVENTS,
    PART_STACKS,                                 /* plus an enum stack_set */
    PART_RECORDS = PART_STACKS + STACK_SETS,     /* plus an enum record_set */
    PART_INVENTORY = PART_RECORDS + RECORD_SETS, /* the facts that take reading the whole file */
    TRACE_PARTS,
};

struct load;

/** Fills a trace when asked. A trace without one holds only what was built when it was opened. */
struct loader {
    /** Is asked only for what the trace lacks, and should read the file once for all of it. */
    bool (*load)(struct loader *loader, const struct load *load, GError **error);

    /** What to do if the file may hold the topic in a form that is not decoded; otherwise NULL. */
    char *(*advise_decoding)(struct loader *loader, enum topic topic);
    void (*destroy)(struct loader *loader);
};

struct trace {
    char *path;
    struct loader *loader;
    const char *(*advise)(enum topic topic);
    const char *step_range;      /* the profiler's own name for an iteration, folded; or NULL */
    const char *kernel_profiler; /* the tool that looks inside a kernel on these GPUs */
    struct progress *progress;   /* whoever opened it watches this; may be NULL */
    GError *error;               /* once set, nothing more can be trusted */
    int64_t shift_ns;     /* added to every timestamp of the file, to put ranks on one axis */
    int64_t rank;         /* among the files of its job; NO_VALUE if it is the only one */
    pthread_mutex_t lock; /* for a front end that has several threads */

    struct strings *strings;
    struct keys tracks;        /* each key is a struct track */
    struct keys functions;     /* see FUNCTION_SYMBOL */
    GPtrArray *kinds;          /* of struct spans */
    struct keys sampled_kinds; /* those whose rows are the periods of samples, and no activity */
    struct profile *profile;   /* NULL unless kernels were profiled one by one */

    uint64_t parts;             /* those that are loaded */
    GArray *facts[TRACE_PARTS]; /* of struct fact, by the part whose loading found them */
    struct gpus gpus;
    struct session session;
    GArray *environment; /* of struct fact */
    GPtrArray *counters; /* of struct counter */
    struct generic_events generic;
    struct stacks stacks[STACK_SETS];
    struct records records[RECORD_SETS];
    GData *derived;
};

struct trace *trace_create(const char *path);
void trace_destroy(struct trace *trace);
DEFINE_GUARD(trace, trace_destroy)

/** Gives a kind the next number. */
struct spans *trace_add_kind(struct trace *trace, struct kind_description about);

/** Sets `shift_ns`, before anything is loaded. What opening built is moved. */
void trace_shift(struct trace *trace, int64_t shift_ns);

/** False, with the file's name in the error, if any load has failed. */
bool trace_check(const struct trace *trace, GError **error);

static inline const char *trace_text(const struct trace *trace, int64_t string)
{
    return strings_get(trace->strings, (uint32_t)string);
}

/** The pointer lasts until more spans are loaded. */
static inline const struct track *trace_track(const struct trace *trace, uint32_t track)
{
    return (const struct track *)keys_key(&trace->tracks, track);
}

static inline const struct track *span_track(const struct trace *trace, const struct spans *spans,
                                             size_t row)
{
    return trace_track(trace, spans->track[row]);
}

/** A kind as it stands, loaded or not. `kind` is below `trace->kinds->len`. */
static inline struct spans *trace_kind(const struct trace *trace, size_t kind)
{
    return trace->kinds->pdata[kind];
}

static inline const struct spans *trace_spans(const struct trace *trace, size_t kind)
{
    g_assert(trace_kind(trace, kind)->depth == DEPTH_SPANS);
    return trace_kind(trace, kind);
}

/** How many spans of a set of kinds the whole file has. */
size_t trace_count(const struct trace *trace, uint64_t kinds);

/**
 * From the earliest start, but not before 0, to the latest end. The kinds that the trace added may
 * be a user's own tables, so they count only if there is nothing else. Needs every kind counted.
 */
struct interval trace_extent(const struct trace *trace);

/** An extent, widened to take in `more` as far as that is not before 0. */
struct interval trace_extend(const struct trace *trace, struct interval extent,
                             struct interval more);

static inline bool trace_kind_is_sampled(const struct trace *trace, size_t kind)
{
    return keys_find(&trace->sampled_kinds, KEY((int64_t)kind)) != NO_KEY;
}

/** Whether a kind that the trace added holds samples, or reaches beyond the extent. */
bool trace_has_stray_kind(const struct trace *trace);

/** Whether a track of those kinds has a CUDA ordinal for its gpu. */
bool trace_has_unmapped_gpu(const struct trace *trace, uint64_t kinds);
#define GPUS_ARE_ORDINALS "the file does not map CUDA ordinals to GPUs, so gpu is the ordinal"

/** Whether such a track may be on another of several GPUs, as its process's ordinals are unknown.
 */
bool trace_has_assumed_gpu(const struct trace *trace, uint64_t kinds);

/** How to capture the topic: "profile with ...". */
const char *trace_advice(const struct trace *trace, enum topic topic);

/** See `advise_decoding`. Free it with g_free(). */
char *trace_decoding_advice(const struct trace *trace, enum topic topic);

const struct gpus *trace_gpus(const struct trace *trace);
const struct gpu *trace_gpu(const struct trace *trace, int64_t gpu); /* or NULL */
const struct session *trace_session(const struct trace *trace);
const GPtrArray *trace_counters(const struct trace *trace);
const struct stacks *trace_stacks(const struct trace *trace, enum stack_set set);
const struct records *trace_records(const struct trace *trace, enum record_set set);

/** `part` is the one that the caller will read. */
const struct generic_events *trace_generic(const struct trace *trace, enum trace_part part);

/** Something computed from the loaded spans and kept under `name`; NULL until it is set. */
void *trace_derived(struct trace *trace, const char *name);
void *trace_set_derived(struct trace *trace, const char *name, void *data, GDestroyNotify destroy);

/* From the records of threads, ranks and processes. "" or NO_VALUE if unknown. */
const char *trace_thread_name(struct trace *trace, int64_t pid, int64_t tid);
int64_t trace_thread_priority(struct trace *trace, int64_t pid, int64_t tid);
int64_t trace_mpi_rank(struct trace *trace, int64_t pid);
const char *trace_process_name(struct trace *trace, int64_t pid);

/** The name that the program gave the track's stream, as a string; 0 if none. */
uint32_t trace_stream_name(struct trace *trace, const struct track *track);

/** The model that ran a track's work. "" if the machine has several and the file cannot tell. */
const char *trace_gpu_name(struct trace *trace, int64_t gpu);
