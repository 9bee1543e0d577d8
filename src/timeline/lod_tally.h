/*
 * Count, total and active time of a window, fast enough to follow a drag. It is the
 * short way of the `active` report, whose usual way looks at every span and is the slow twin.
 *
 * A union cannot be added up over tracks or names, but it can over time. So the capture is cut into
 * slices of equally many spans, and a tally, which stands for one selection of tracks and names,
 * keeps each slice's sums from its first use on. A window reads spans only in the slices at its
 * edges.
 */
#pragma once

#include "timeline/lod.h"

#define EVERY UINT32_MAX

/** For one name of a kind, for EVERY name of it, or for EVERY kind. */
struct lod_sum {
    uint32_t kind, name;
    int64_t count, total, active;
};

/** False if the selector needs the usual way: several windows, ranges, launches or other edges. */
bool lod_tally_suits(const struct selector *selector);

/** Takes all but the window from the selection. `names` must be folded as it says. */
struct lod_tally *lod_tally_create(const struct lod *lod, const struct lod_names *names,
                                   const struct selection *selection);
void lod_tally_destroy(struct lod_tally *tally);
DEFINE_GUARD(lod_tally, lod_tally_destroy)

/**
 * The struct lod_sums that count a span, in no order, and last the one for EVERY kind. `selection`
 * gives the window. They last until the next call. One thread at a time.
 */
const GArray *lod_tally_sums(struct lod_tally *tally, const struct selection *selection);
