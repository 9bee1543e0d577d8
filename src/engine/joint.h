/* Runs a report that must see all files at once. */
#pragma once

#include "engine/answer.h"

/** Its unfinished result, which can have a `failure` instead of tables. NULL on error. */
struct result *answer_jointly(struct job *job, struct request *request, const struct query *query,
                              GError **error);
