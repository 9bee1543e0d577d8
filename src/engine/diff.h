/* Measures two jobs in the same way, and compares them. */
#pragma once

#include "engine/job.h"
#include "reports/diff/gates.h"

/** Set the first three and leave the rest zero. */
struct diff {
    const struct selector *selector;
    const GPtrArray *names, *values; /* of the flags of `nspan diff`, in order; "" for a switch */

    bool is_for_people;
    bool is_brief; /* only the leading rows, for one screen */

    GArray *gates; /* of struct gate, which diff_run() judges */
    bool shows_classes;
};

/** Reads the flags, and so finds most usage errors before any file is opened. */
bool diff_prepare(struct diff *diff, GError **error);
void diff_deinit(struct diff *diff);

/** The finished tables, or NULL. */
struct result *diff_run(const struct diff *diff, struct job *const jobs[SIDES], GError **error);
