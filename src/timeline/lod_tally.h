/*
 * Count, total and active time of a window, fast enough to follow a drag. The slow twin is the
 * `active` report, which looks at every span.
 *
 * A union cannot be added up over tracks or names, but it can over time. So the capture is cut into
 * slices of equally many spans, and a tally, which stands for one choice of tracks and names, keeps
 * each slice's sums from its first use on. A window reads spans only in the slices at its edges.
 */
#pragma once

#include "select/selector.h"
#include "timeline/lod.h"

#define EVERY UINT32_MAX

/** For one name of a kind, for EVERY name of it, or for EVERY kind. */
struct lod_sum {
    uint32_t kind, name;
    int64_t count, total, active;
};

/** False if the choice needs the report: several windows, ranges, launches or other edges. */
bool lod_tally_suits(const struct selector *selector);

/** The choice's window, which may be empty; without one, all time. */
struct interval lod_window(const struct lod *lod, const struct selector *selector);

/** Takes all but the window from the choice. `names` must be folded as the choice says. */
struct lod_tally *lod_tally_create(const struct lod *lod, const struct lod_names *names,
                                   const struct selector *selector);
void lod_tally_destroy(struct lod_tally *tally);
DEFINE_GUARD(lod_tally, lod_tally_destroy)

/** Whether the file has any span of a chosen kind. */
bool lod_tally_is_captured(const struct lod_tally *tally);

/**
 * The struct lod_sums that count a span, in no order, and last the one for EVERY kind. `window` is
 * from lod_window() and not empty. One thread at a time.
 */
GArray *lod_tally_sums(struct lod_tally *tally, struct interval window);
