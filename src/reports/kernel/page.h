/* The answers that the page of one profiled launch is made from. */
#pragma once

#include "table/result.h"

enum launch_part {
    PAGE_SCREEN,
    PAGE_EXTRAS,
    PAGE_ROOFLINE,
    PAGE_DETAILS,
    PAGE_LINES,
    LAUNCH_PARTS
};

/** For each part, the query that takes the launch as its argument `result`. */
extern const char *const launch_part_queries[LAUNCH_PARTS];

struct launch_answers {
    size_t file; /* its place among the job's files */
    int64_t number;
    struct result
        *parts[LAUNCH_PARTS]; /* finished; one that lacks its data has a note or failure */
};

/** Why a result has no data; NULL if it has. */
const char *lack_of(const struct result *result);

void launch_answers_deinit(struct launch_answers *answers);
