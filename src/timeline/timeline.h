/* The indexes of one trace that the viewer draws from, and that `active` can answer from. */
#pragma once

#include "timeline/lod_series.h"
#include "timeline/lod_tally.h"

struct timeline {
    struct trace *trace;
    struct lod *lod;
    GPtrArray *series; /* of struct lod_series */

    pthread_mutex_t lock;     /* for the rest; taken before the trace's by whoever needs both */
    struct lod_names *folded; /* NULL until it is needed */
    GPtrArray *tallies;       /* the latest used last */
};

void need_timeline(struct needs *needs);

/** Of a selection without flags, whose trace must outlive it. */
struct timeline *timeline_create(struct selection *everything);
void timeline_destroy(struct timeline *timeline);

/** The names of spans as the selector has them. Needs the timeline's lock. */
const struct lod_names *timeline_names(struct timeline *timeline, const struct selector *selector);

/** lod_tally_sums() from a tally that is kept for those flags. Needs the timeline's lock. */
const GArray *timeline_sums(struct timeline *timeline, const struct selection *selection);
