/* Runs reports over one file or many, in this process or spread over several. */
#pragma once

#include "base/input.h"
#include "reports/report.h"

struct job_file {
    char *path;
    int64_t rank;     /* NO_VALUE if it is the only file */
    int64_t shift_ns; /* onto the common axis */
    bool has_failed;
};

struct team;

struct job {
    GArray *files; /* of struct job_file; by rank once prepared */
    const struct selector *selector;
    const char *alignment; /* clock, start, collective or nvtx:NAME; NULL leaves the clocks alone */
    bool per_rank, keep_going;
    struct progress *progress;    /* may be NULL */
    struct team *team;            /* may be NULL */
    const GPtrArray *report_dirs; /* where the other processes find users' reports; may be NULL */
    GPtrArray *notes;             /* about the files and the alignment */
    bool is_prepared;
};

/** A folder stands for the captures in it. `choice` must outlive the job. */
struct job *job_create(char *const *paths, size_t count, const struct selector *selector,
                       GError **error);
void job_destroy(struct job *job);
DEFINE_GUARD(job, job_destroy)

static inline struct job_file *job_file(const struct job *job, size_t index)
{
    return &g_array_index(job->files, struct job_file, index);
}

/** Gives the files their ranks and shifts. The functions that run reports call it themselves. */
bool job_prepare(struct job *job, GError **error);

/** Opens a file of a prepared job on the common axis. */
struct trace *job_open(const struct job *job, const struct job_file *file, GError **error);

/**
 * Blames a file. With `keep_going` that is a note, and the result is true unless no file is left.
 */
bool job_fail_file(struct job *job, struct job_file *file, const GError *cause, GError **error);

/** Receives the answers of job_run(), in the order of the queries. */
struct audience {
    /** Where that query's streamed tables may go while it runs. Optional. */
    struct sink *(*stream)(struct audience *audience, size_t query);

    /** The result is finished. The audience may steal it. */
    bool (*deliver)(struct audience *audience, size_t query, struct result **result,
                    GError **error);
};

/** Opens each file once and releases it before the next, so memory follows the largest. */
bool job_run(struct job *job, struct query *const *queries, size_t count, struct audience *audience,
             GError **error);

/** The queries' finished results (struct result), or NULL. */
GPtrArray *job_answers(struct job *job, struct query *const *queries, size_t count, GError **error);

/** The same for one query. */
struct result *job_answer(struct job *job, struct query *query, GError **error);

/* For the files of this folder. */

/** The unfinished results of the queries, merged over the files; `stream` may be NULL. */
bool job_reduce(struct job *job, struct query *const *queries, size_t count, struct sink *stream,
                GPtrArray *results, GError **error);

/** One file's unfinished results (struct result), or NULL. */
GPtrArray *job_reduce_file(const struct job *job, const struct job_file *file,
                           struct query *const *queries, size_t count, struct sink *stream,
                           GError **error);
