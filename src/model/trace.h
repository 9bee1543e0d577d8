/*
 * One capture in memory. Its parts load on first use. A load that fails leaves that part empty and
 * sets `trace->error`, which whoever runs a report checks at the end. One thread at a time.
 */
#pragma once

#include "base/keys.h"
#include "base/strings.h"
#include "model/counters.h"
#include "model/generic.h"
#include "model/records.h"
#include "model/spans.h"
#include "model/stacks.h"

struct gpu {
    int64_t id;
    int64_t ordinal;          /* in processes that `ordinals` does not list; or NO_VALUE */
    uint32_t name, bus, uuid; /* strings */
};

static inline int compare_gpus(const void *a, const void *b)
{
    return compare_integers(((const struct gpu *)a)->id, ((const struct gpu *)b)->id);
}

struct gpus {
    GArray *list;         /* of struct gpu, by id */
    struct keys ordinals; /* (pid, ordinal) to an int64_t GPU id */
};

/** A line about the file, for `nspan info`. */
struct fact {
    uint32_t topic, text; /* strings */
    bool is_warning;
};

struct session {
    int64_t utc_ns;        /* the wall clock at time 0, or NO_VALUE */
    int64_t core_count;    /* or NO_VALUE */
    uint32_t host, launch; /* strings: the machine, and the program's name */
};

enum trace_part {
    PART_GPUS,
    PART_SESSION,
    PART_FACTS,
    PART_ENVIRONMENT,
    PART_COUNTERS,
    PART_GENERIC_CLASSES,
    PART_GENERIC_EVENTS,
    PART_STACKS,                             /* plus an enum stack_set */
    PART_RECORDS = PART_STACKS + STACK_SETS, /* plus an enum record_set */
    TRACE_PARTS = PART_RECORDS + RECORD_SETS,
};

struct trace;

/** Fills a trace on demand. A trace without one holds only what was put into it. */
struct loader {
    /**
     * Fills, in one pass, the missing columns of the kinds that are wanted, and their census.
     * With `count_all`, also the census of every kind that lacks it. May load wanted records too.
     */
    bool (*load_spans)(struct loader *loader, bool count_all, GError **error);
    bool (*load_part)(struct loader *loader, enum trace_part part, GError **error);

    /** True if the file may hold such data in a form that cannot be decoded. */
    bool (*cannot_decode_kind)(struct loader *loader, size_t kind);
    bool (*cannot_decode_part)(struct loader *loader, enum trace_part part);
    void (*destroy)(struct loader *loader);
};

/** Which spans are worth loading; see trace_narrow(). */
struct horizon {
    bool is_set;
    struct interval time, nvtx_time; /* both ends included */
    struct keys correlations;        /* pid to a struct interval of ids, both ends included */
};

struct trace {
    char *path;
    struct loader *loader;
    GError *error;
    int64_t shift_ns; /* added to every timestamp of the file, to put ranks on one axis */
    struct horizon horizon;

    struct strings *strings;
    struct keys tracks;    /* each key is a struct track */
    struct keys functions; /* see FUNCTION_SYMBOL */
    GPtrArray *kinds;      /* of struct spans */
    bool has_unmapped_gpu; /* some track's gpu is an ordinal */

    /* Read these through the functions below, which load them. */
    struct gpus gpus;
    struct session session;
    GArray *facts, *environment; /* of struct fact */
    GPtrArray *counters;         /* of struct counter */
    struct generic_events generic;
    struct stacks stacks[STACK_SETS];
    struct records records[RECORD_SETS];
    bool has_part[TRACE_PARTS];
    bool wants_records[RECORD_SETS];
    GData *derived;
};

struct trace *trace_create(const char *path);
void trace_destroy(struct trace *trace);
DEFINE_GUARD(trace, trace_destroy)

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

/** A kind as it stands, which loads nothing. `kind` is below `trace->kinds->len`. */
static inline struct spans *trace_kind(const struct trace *trace, size_t kind)
{
    return trace->kinds->pdata[kind];
}

uint32_t trace_add_track(struct trace *trace, const struct track *track);
struct spans *trace_add_kind(struct trace *trace, const char *name);
void trace_add_fact(struct trace *trace, bool is_warning, const char *topic, const char *text);

/** Announces a later trace_spans(), so that several kinds load in one pass. */
void trace_want(struct trace *trace, size_t kind, uint64_t attributes);

/** Never NULL. The kind's census is valid afterwards. */
const struct spans *trace_spans(struct trace *trace, size_t kind, uint64_t attributes);

/** From the earliest start, but not before 0, to the latest end. Completes every census. */
struct interval trace_extent(struct trace *trace);

/**
 * From now on loads only spans that touch `time`. With `follow_launches`, also the launches and GPU
 * work that match those, and the ranges around such launches. Call it before anything is derived.
 */
void trace_narrow(struct trace *trace, struct interval time, bool follow_launches);

/** Whether a loader should keep a span. `correlation` may be NO_VALUE. */
bool horizon_includes(const struct horizon *horizon, size_t kind, struct interval span, int64_t pid,
                      int64_t correlation);

void trace_load(struct trace *trace, enum trace_part part);
const struct gpus *trace_gpus(struct trace *trace);
const struct gpu *trace_gpu(struct trace *trace, int64_t gpu); /* or NULL */
const struct session *trace_session(struct trace *trace);
const GPtrArray *trace_counters(struct trace *trace);
const struct stacks *trace_stacks(struct trace *trace, enum stack_set set);
const struct records *trace_records(struct trace *trace, enum record_set set);

/** Announces a later trace_records(), so that the set loads in the next pass for spans. */
void trace_want_records(struct trace *trace, enum record_set set);

/** Like trace_records(), but the caller owns the rows, and the trace no longer holds them. */
struct records trace_take_records(struct trace *trace, enum record_set set);

/** Something computed from the trace and kept with it under `name`; NULL until it is set. */
void *trace_derived(struct trace *trace, const char *name);
void *trace_set_derived(struct trace *trace, const char *name, void *data, GDestroyNotify destroy);

/* "" or NO_VALUE where the file does not say. */
const char *trace_thread_name(struct trace *trace, int64_t pid, int64_t tid);
int64_t trace_thread_priority(struct trace *trace, int64_t pid, int64_t tid);
int64_t trace_mpi_rank(struct trace *trace, int64_t pid);
const char *trace_process_name(struct trace *trace, int64_t pid);
const char *trace_gpu_name(struct trace *trace, int64_t gpu);
