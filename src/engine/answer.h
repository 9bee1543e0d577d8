/* Runs reports on one file. */
#pragma once

#include "engine/absences.h"
#include "engine/job.h"
#include "reports/report.h"

/** Some reports over one selection. Set the first three and leave the rest zero. */
struct request {
    const struct selector *selector;
    struct query *const *queries;
    size_t count;

    struct intervals windows;  /* the union of the files' given windows */
    struct intervals ranks;    /* of the files that were asked one at a time, and answered */
    size_t skipped;            /* files that a resident job had to leave out */
    struct absences *absences; /* while it runs, if the files are to be searched for its numbers */
};

void request_deinit(struct request *request);

/** Receives the answers to a request, in the order of its queries. */
struct audience {
    /** Where that query's streamed tables may go while it runs. Optional. */
    struct sink *(*stream)(struct audience *audience, size_t query);

    /** The audience may steal the result, which can have a `failure` instead of tables. */
    bool (*deliver)(struct audience *audience, size_t query, struct result **result,
                    GError **error);
};

/**
 * Joins the queries' needs, loads once, and delivers each unfinished result before the next query
 * runs. Fails only for what stops them all: the file, the selection, or a usage error.
 */
bool answer_file(const struct job *job, const struct job_file *file, struct request *request,
                 struct audience *audience, GError **error);

/** The same as a list of struct result, or NULL. `stream` may be NULL. */
GPtrArray *answer_file_at_once(const struct job *job, const struct job_file *file,
                               struct request *request, struct sink *stream, GError **error);

/** Finishes the result of one file, or the merged one of several; may replace it, or fail it. */
void conclude_query(const struct query *query, struct result **result);
