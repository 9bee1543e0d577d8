/*
 * The one way in for every front end. Only the engine opens files, resolves a selection, loads and
 * runs reports, so the command line, the viewer, SQL and the library cannot disagree.
 */
#pragma once

#include "engine/answer.h"

/**
 * Delivers each query's finished result. Of several queries, one that cannot run is delivered with
 * its `failure`, and the others go on; a lone query's failure is this function's.
 */
bool engine_run(struct job *job, struct request *request, struct audience *audience,
                GError **error);

/** The finished results (struct result) of all queries, or NULL if any failed. */
GPtrArray *engine_answers(struct job *job, struct request *request, GError **error);

/** The same for one query. */
struct result *engine_answer(struct job *job, const struct selector *selector, struct query *query,
                             GError **error);

/** Makes the result partial if --keep-going left a file out. */
void add_skipped_files(const struct job *job, struct result *result);

/** For what reads a selection and is no report, such as an export. */
struct visit {
    const char *name;   /* for notes */
    struct needs needs; /* with the selector */
    bool (*see)(void *context, struct job_file *file, struct selection *selection, GError **error);
    void *context;
};

/** Shows it each file in turn, and adds what its reader must know to `notes`. */
bool engine_visit(struct job *job, const struct visit *visit, struct result *notes, GError **error);

/** Makes the job resident: opens its files, but loads no events. */
bool engine_open(struct job *job, const struct selector *selector, GError **error);

/** Loads more, whole, into the trace of a file that has a timeline. Needs the trace's lock. */
bool engine_load(const struct job_file *file, const struct needs *needs, GError **error);
