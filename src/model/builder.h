/*
 * How an importer fills a trace, whatever its format. A small format builds everything when it is
 * opened, a span at a time, and ends with build_all_done(). A large one sets `trace->loader`, and
 * hands over whole columns when it is asked for them. One thread at a time.
 */
#pragma once

#include "model/memory_events.h"
#include "model/trace.h"

/* Spans. */

/** A kind beyond the built-in ones. Returns its number. */
size_t build_kind(struct trace *trace, const char *name);

/** The number of a track of that kind. `is_unmapped` says that its gpu is only a CUDA ordinal. */
uint32_t build_track(struct trace *trace, size_t kind, const struct track *track, bool is_unmapped);

/** Appends a span, counts it, and returns its row. `name` is a string. */
size_t build_span(struct trace *trace, size_t kind, struct interval time, uint32_t name,
                  uint32_t track);

void build_attribute(struct trace *trace, size_t kind, size_t row, enum attribute attribute,
                     int64_t value);

/** For a span whose end comes later in the file. */
void build_span_end(struct trace *trace, size_t kind, size_t row, int64_t end);

/** Counts a row that could not be taken as it was. */
void build_flaw(struct trace *trace, size_t kind, enum flaw flaw);

/** Whether build_span() can take those times, which may be NO_VALUE. If not, it counts the flaw. */
bool build_accepts(struct trace *trace, size_t kind, struct interval time);

/** A kind's arguments must come in the order of their rows. */
void build_argument(struct trace *trace, size_t kind, struct argument argument);

/** Consecutive rows of a kind. A column is NULL if it is not given. */
struct span_columns {
    size_t first_row, count;
    int64_t *start, *end;
    uint32_t *name, *track;
    int64_t *attribute[ATTRIBUTES];
};

/** Takes the columns over, and appends each to the `first_row` rows that it has. Counts nothing. */
void build_columns(struct trace *trace, size_t kind, struct span_columns *columns);

/** Forgets the kind's census, as a new pass over its rows begins. */
void build_recount(struct trace *trace, size_t kind);

/** Counts rows that build_span() is not given. */
void build_census(struct trace *trace, size_t kind, const struct census *census);

/** Says that the kind has all its spans, even if fewer were asked for. */
void build_kind_done(struct trace *trace, size_t kind);

/** Says that the trace has everything. */
void build_all_done(struct trace *trace);

/* The axis of a trace that has everything. */

/** Of all spans and timed records. Its start is after its end if there are none. */
struct interval build_bounds(const struct trace *trace);

/**
 * Makes the first event time 0, and dates the session if the file's times, plus `base_ns`, count
 * from 1970. Fails if the events are decades apart.
 */
bool build_origin(struct trace *trace, int64_t base_ns, GError **error);

/* Everything else. */

/** A line that is there already, or that opening found, is left out. */
void build_fact(struct trace *trace, enum trace_part part, bool is_warning, const char *topic,
                const char *text);

/** The first of the facts, however late it is known. */
void build_format(struct trace *trace, const char *format);

/** For anything that can hold a secret. It is shown only on request. */
void build_environment(struct trace *trace, const char *name, const char *value);

/** Replaces a GPU of the same id. */
void build_gpu(struct trace *trace, struct gpu gpu);

/** Says which GPU a process's CUDA ordinal means. */
void build_gpu_ordinal(struct trace *trace, int64_t pid, int64_t ordinal, int64_t gpu);

/** For a format whose GPUs have only the numbers on its tracks. `what` says what those are. */
void build_ordinals_as_gpus(struct trace *trace, const char *what);

/** Adds a copy of `counter`, and takes over its samples. It needs at least one in the end. */
struct counter *build_counter(struct trace *trace, const struct counter *counter);

/** Samples must come in time order. */
void build_counter_sample(struct counter *counter, int64_t time, double value);

/** Appends one row of `count` fields. */
void build_record(struct trace *trace, enum record_set set, const int64_t *fields, size_t count);

/** Appends to RECORDS_GPU_MEMORY. Events may come in any order; those of one time keep theirs. */
void build_memory_event(struct trace *trace, const struct memory_event *event);

/** Takes all rows of a set over. */
void build_records(struct trace *trace, enum record_set set, struct records *records);

/** Makes room for `most` stacks and their frames, which build_stack_frame() then adds. */
void build_stacks(struct trace *trace, enum stack_set set, size_t most, size_t frames);

/**
 * Frames come by the id of their stack, innermost first. False if the stack would be deeper than
 * MAX_STACK_DEPTH.
 */
bool build_stack_frame(struct trace *trace, enum stack_set set, int64_t id, uint32_t function);

/** Makes the trace one of kernels that were profiled one by one. The trace owns the profile. */
struct profile *build_profile(struct trace *trace);
