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
    uint8_t *classes;        /* likewise: 1 + a position in the viewer's, for a name of GPU work */
};

/** See iterations.c. */
struct marked_loop;
void marked_loop_destroy(struct marked_loop *loop);
DEFINE_GUARD(marked_loop, marked_loop_destroy)

/** See states.c. */
void gpu_states_deinit(struct keys *lines);

/** The values of --align that the page offers, after none. */
enum { ALIGNMENTS = 4 };
extern const char *const alignments[ALIGNMENTS];

struct viewer {
    struct job *job;
    const GPtrArray *operands;
    const struct selector *first_selector; /* from the command line */
    GPtrArray *file_words;                 /* the arguments that state the job on a command line */
    size_t file_count;
    struct viewer_file *files;
    GPtrArray *classes; /* the names of the classes of GPU work */
    struct progress own_progress;

    pthread_mutex_t load_lock;
    pthread_cond_t loaded;
    _Atomic size_t loaded_count;
    _Atomic bool is_ready;
    json_t *layout;

    pthread_mutex_t loop_lock;
    struct marked_loop *loop; /* the latest that was asked for, or NULL */

    pthread_mutex_t states_lock;
    struct keys states; /* empty until they are asked for */

    /* The same captures on other time axes, each loaded when it is first asked for. */
    pthread_mutex_t realigned_lock;
    struct viewer *realigned[ALIGNMENTS];
    struct job *own_job; /* of such a viewer; likewise the selector */
    struct selector *own_selector;
};

/** Opens the job's files but loads no events. `operands` named them. All must outlive it. */
struct viewer *viewer_create(struct job *job, const struct selector *selector,
                             const GPtrArray *operands, GError **error);
void viewer_destroy(struct viewer *viewer);
DEFINE_GUARD(viewer, viewer_destroy)

/** Until this is called, only `status` is answered, with the progress. */
void viewer_publish(struct viewer *viewer);
