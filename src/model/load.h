/* Asks a trace's importer for more of the file. Only the engine does that. */
#pragma once

#include "base/intervals.h"
#include "model/trace.h"

#define ALL_TIME ((struct interval){INT64_MIN, INT64_MAX})

/** What to load of one kind. Whatever it keeps, the census and the tracks are the whole file's. */
struct kind_load {
    enum depth depth;
    uint64_t attributes;

    bool is_partial;      /* keep only the spans that the next three allow */
    struct interval time; /* those that touch it, both ends included, */
    bool follows_ids;     /* or have one of the load's `ids`; at DEPTH_TRACKS: will do so later */
    const GPtrArray *name_starts; /* unless NULL, only if the name may start with one of these */
};

struct load {
    struct kind_load kinds[KIND_SLOTS];
    uint64_t parts;
    const struct keys *ids; /* pid to a struct interval of correlation ids, both ends included */
    bool is_glance;         /* count only a sample of the rows, or none if that saves little */
    const struct intervals *exact_samples; /* for trace_load_samples() alone */
};

/**
 * Loads what is missing, in one pass over the file. A kind that is whole stays so. One that is
 * partial cannot be added to; see trace_unload_partial(). On failure it sets `trace->error` too.
 */
bool trace_load(struct trace *trace, const struct load *load, GError **error);

/** Has the counters' samples unmerged in `exact`, and perhaps no longer where they were before. */
bool trace_load_samples(struct trace *trace, const struct intervals *exact, GError **error);

/** A quick guess at trace_extent(), which may be far too short. */
struct interval trace_guess_extent(struct trace *trace);

/** True if trace_load() would have nothing to do. */
bool trace_has_loaded(const struct trace *trace, const struct load *load);

/** Drops the spans of the partial kinds, and whatever was derived from them. */
void trace_unload_partial(struct trace *trace);

/** Whether a partial load keeps a span, names aside. `id` may be NO_VALUE. */
static inline bool load_keeps(const struct load *load, size_t kind, struct interval span,
                              int64_t pid, int64_t id)
{
    const struct kind_load *own = &load->kinds[kind_slot(kind)];
    if (span.start <= own->time.end && span.end >= own->time.start)
        return true;
    const struct interval *ids = own->follows_ids ? keys_lookup(load->ids, &pid) : NULL;
    return ids && id >= ids->start && id <= ids->end;
}

/** The same for many spans at once, of which only the bounds are known. */
bool load_may_keep(const struct load *load, size_t kind, struct interval time, struct interval ids);
