/* What made an iteration differ from the usual one. */
#pragma once

#include "analysis/iterations/loop.h"
#include "analysis/path/labels.h"

struct delay {
    size_t iteration, usual; /* given */

    /* The activity that explains most of the difference, and its cause's whole share of that. */
    enum cause cause;
    enum name_source source;
    char *name; /* NULL if nothing explains it; free it with g_free() */
    int64_t of_activity, of_cause;
};

void need_delays(struct needs *needs);

/** Compares the critical paths that lead to the ends of both iterations. */
void explain_delays(struct selection *selection, const struct loop *loop, struct delay *delays,
                    size_t count);
