/* The files that one command is about, and how to treat them. */
#pragma once

#include "base/input.h"
#include "timeline/timeline.h"

struct job_file {
    char *path;
    int64_t rank;     /* NO_VALUE if it is the only file */
    int64_t shift_ns; /* onto the common axis */
    int64_t mpi_rank; /* what the file says, or NO_VALUE; see `knows_mpi_ranks` */
    bool has_failed;
    struct trace *trace;       /* if the job is resident */
    struct timeline *timeline; /* if a front end has indexed that; the job owns it */
};

struct team;

struct job {
    GArray *files;         /* of struct job_file; by rank once prepared */
    GPtrArray *inputs;     /* the path of every file that was named or found, also if left out */
    const char *alignment; /* clock, start, collective or nvtx:NAME; NULL leaves the clocks alone */
    bool per_rank, keep_going;
    struct progress *progress;    /* may be NULL */
    struct team *team;            /* may be NULL */
    const GPtrArray *report_dirs; /* where the other processes find users' reports; may be NULL */
    GPtrArray *notes;             /* about the files and the alignment */
    const char *alignment_note;   /* the one of those on how far to trust the alignment; or NULL */
    bool knows_mpi_ranks;         /* every file opened when it was chosen */
    bool is_prepared;

    /* The files stay open between requests, which change nothing here and so may overlap. */
    bool is_resident;
};

/** A folder stands for the captures in it, and each run counts once. `progress` may be NULL. */
struct job *job_create(char *const *paths, size_t count, struct progress *progress, GError **error);

/** Of one path, which must turn out to be a file. */
struct job *job_create_single(const char *path);

void job_destroy(struct job *job);
DEFINE_GUARD(job, job_destroy)

static inline struct job_file *job_file(const struct job *job, size_t index)
{
    return &g_array_index(job->files, struct job_file, index);
}

/** Whether the file is still in the job, and of a rank that the flags choose. */
static inline bool job_file_counts(const struct job_file *file, const struct selector *selector)
{
    return !file->has_failed && selector_has_rank(selector, file->rank);
}

/** Whether `path` leads to one of its inputs. */
bool job_has_input(const struct job *job, const char *path);

/** The file's resident trace, or else a new one on the common axis, which `*opened` then owns. */
struct trace *job_trace(const struct job *job, const struct job_file *file, struct trace **opened,
                        GError **error);

/**
 * Blames a file. With `keep_going` that is a note, and the result is true unless no file is left.
 */
bool job_fail_file(struct job *job, struct job_file *file, const GError *cause, GError **error);
