/* Runs reports on each of a job's files, and merges what they find. */
#pragma once

#include "engine/answer.h"

/**
 * The queries' unfinished results (struct result), or NULL. Unless the job is resident, each file
 * is released before the next is opened, so memory follows the largest. `stream` may be NULL.
 */
GPtrArray *merge_files(struct job *job, struct request *request, struct sink *stream,
                       GError **error);
