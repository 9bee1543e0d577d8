/*
 * The open captures, and the requests that the page makes about them. Pictures, search and the live
 * statistics read only the immutable indexes, so they never wait for a report that holds the
 * traces.
 */
#pragma once

#include "engine/engine.h"
#include "server/http.h"

#include <pthread.h>

struct viewer_file {
    struct job_file *source;
    struct trace *trace;     /* under its lock */
    const struct lod *lod;   /* this and the next are its timeline's */
    const GPtrArray *series; /* of struct lod_series */
    uint8_t *colours;        /* by string */
};

/** See iterations.c. */
struct marked_loop;
void marked_loop_destroy(struct marked_loop *loop);
DEFINE_GUARD(marked_loop, marked_loop_destroy)

struct viewer {
    struct job *job;
    const struct selector *first_selector; /* from the command line */
    GPtrArray *file_words;                 /* the arguments that state the job on a command line */
    size_t file_count;
    struct viewer_file *files;
    struct progress own_progress;

    pthread_mutex_t load_lock;
    pthread_cond_t loaded;
    _Atomic size_t loaded_count;
    _Atomic bool is_ready;
    json_t *layout;

    pthread_mutex_t loop_lock;
    struct marked_loop *loop; /* the latest that was asked for, or NULL */
};

/** Opens the job's files but loads no events. `operands` named them. All must outlive it. */
struct viewer *viewer_create(struct job *job, const struct selector *selector,
                             const GPtrArray *operands, GError **error);
void viewer_destroy(struct viewer *viewer);
DEFINE_GUARD(viewer, viewer_destroy)

/** Until this is called, only `status` is answered, with the progress. */
void viewer_publish(struct viewer *viewer);
