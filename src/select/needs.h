/*
 * What a report will read, declared before anything is loaded. Reading anything else is a bug. The
 * engine may load more, for other reports, so no answer may depend on what else is there.
 */
#pragma once

#include "model/trace.h"
#include "select/selector.h"

/** How the flags choose among the spans of a kind. */
enum select_rule {
    SELECT_STRICT,  /* --gpu 0 leaves out calls, which have no GPU */
    SELECT_LENIENT, /* each flag applies to the spans that have such a thing */
    SELECT_TIME,    /* the window alone, always clipped */
    SELECT_TRACKS, /* the track flags alone, leniently: for work that is followed from its launch */
    SELECT_RULES,
};

/** What must be right of the counters. Each includes those before it. */
enum counter_detail {
    COUNTER_BOUNDS,    /* which there are, and their first and last times */
    COUNTER_MEANS,     /* their means over the window */
    COUNTER_IN_WINDOW, /* each sample during the window, or during the spans that the flags select
                        */
    COUNTER_WHOLE,
};

/** Starts as all zeros, but for `selector`. */
struct needs {
    const struct selector *selector; /* for needs that depend on the flags */

    /* Sets of kinds, each wanting more than the one before. */
    uint64_t counted;  /* for trace_count() */
    uint64_t tracked;  /* their tracks */
    uint64_t selected; /* their spans in the window, unless --kind or --track leave them out */
    uint64_t spans;    /* their spans in the window */
    uint64_t whole;    /* all their spans */
    uint64_t attributes[KIND_SLOTS];
    uint64_t parts;
    enum counter_detail counters;
    unsigned aspects; /* of the flags that apply; any other flag gets a note */

    /* Beyond the window too: the launches and work that match, and the ranges around them. */
    bool follows_launches;
    bool checks_health; /* which also reads the launches just before the window */
    bool has_own_clock; /* it counts --time from each profiled launch, not along the axis */
    bool is_open_ended; /* it learns what it reads only as it runs; see run_load() */
};

/**
 * The time whose launches decide whether work is missing in `window`. It starts so much earlier
 * that it holds, on average, several times the calls that CUDA can queue. Needs the extent.
 */
static inline struct interval with_look_back(const struct trace *trace, struct interval window)
{
    const size_t calls_back = 8192, calls = MAX(trace_count(trace, BIT(KIND_API)), calls_back);
    struct interval extent = trace_extent(trace);
    __int128_t back = ((__int128_t)extent.end - extent.start) * calls_back / calls;
    return (struct interval){(int64_t)MAX(window.start - back, -MAX_TIME), window.end};
}

/** For select_spans(). */
void need_selected(struct needs *needs, uint64_t kinds, enum select_rule rule, uint64_t attributes);

/** For trace_spans(), of which only those that touch the window may be there. */
void need_spans(struct needs *needs, uint64_t kinds, uint64_t attributes);

/** For trace_spans(), whatever the window. */
void need_whole(struct needs *needs, uint64_t kinds, uint64_t attributes);

/** For launches_of(), and to follow launches out of the window. */
void need_launches(struct needs *needs, uint64_t gpu_kinds);

/** For trace_extent(), and so for selection_window(). */
static inline void need_extent(struct needs *needs)
{
    needs->counted = ALL_KIND_BITS;
}

static inline void need_part(struct needs *needs, enum trace_part part)
{
    needs->parts |= BIT(part);
}

static inline void need_counters(struct needs *needs, enum counter_detail detail)
{
    needs->parts |= BIT(PART_COUNTERS) | (detail == COUNTER_WHOLE ? BIT(PART_COUNTER_SAMPLES) : 0);
    needs->counters = MAX(needs->counters, detail);
}

static inline void need_records(struct needs *needs, enum record_set set)
{
    need_part(needs, PART_RECORDS + set);
}

static inline void need_stacks(struct needs *needs, enum stack_set set)
{
    need_part(needs, PART_STACKS + set);
}

void needs_join(struct needs *into, const struct needs *other);
