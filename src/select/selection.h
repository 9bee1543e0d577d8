/* A choice applied to one trace: the window, and which spans count. */
#pragma once

#include "base/intervals.h"
#include "model/trace.h"
#include "select/selector.h"

/** How much of a trace a report looks at. Anything else need not be loaded for a --time window. */
enum reach {
    REACH_ALL,
    REACH_LAUNCHES, /* the window, launches and GPU work that match, and ranges around those */
    REACH_WINDOW,
    REACH_NOTHING, /* counts and tracks, which are found without keeping any span */
};

enum select_rule {
    SELECT_STRICT,  /* --gpu 0 leaves out calls, which have no GPU */
    SELECT_LENIENT, /* each flag applies to the spans that have such a thing */
    SELECT_TIME,    /* the window alone, always clipped */
    SELECT_TRACKS, /* the track flags alone, leniently: for work that is followed from its launch */
    SELECT_RULES,
};

/** Decides for the spans of one kind. */
struct selected {
    const struct spans *spans;
    const uint32_t *name;           /* the spans' names, folded if that was asked for */
    size_t count;                   /* of rows worth testing: 0 if the kind is not chosen */
    const struct intervals *window; /* NULL if none was given */
    struct interval hull;
    enum edges edges;
    uint8_t *tracks, *names, *rows; /* what passes; NULL for all */
};

struct selection {
    struct trace *trace;
    const struct selector *selector;
    bool has_window; /* one was given */
    struct intervals window;
    char *note;            /* says how the window was clamped; or NULL */
    GArray *launch_ranges; /* uint32_t NVTX rows of --launched-in or --filter-nvtx; or NULL */
    struct selected **selected;
    GData *derived; /* what analyses keep for the reports that follow */
};

/** `trace` and `choice` must outlive it. With a `reach` it may narrow the trace for good. */
struct selection *selection_create(struct trace *trace, const struct selector *selector,
                                   enum reach reach, GError **error);
void selection_destroy(struct selection *selection);
DEFINE_GUARD(selection, selection_destroy)

/** One end of a --time range on the capture's clock. */
int64_t resolve_bound(struct time_bound bound, int64_t capture_start, int64_t if_absent);

/** When the profiler was busy with its own work. Indexed. */
struct intervals overhead_time(struct trace *trace);

/** The given window, or else the capture. Indexed. */
const struct intervals *selection_window(struct selection *selection);

/** False if --kind, --track or --launched-in rule the kind out. */
bool selection_has_kind(const struct selection *selection, size_t kind);

/** Whether the track flags pass a track of that kind. */
bool selection_has_track(const struct selection *selection, size_t kind, const struct track *track,
                         enum select_rule rule);

/** For things that are not spans: passes the track flags that apply, and --name. */
bool selection_has_thread(const struct selection *selection, int64_t pid, int64_t tid);
bool selection_has_gpu(const struct selection *selection, int64_t gpu);
bool selection_has_name(const struct selection *selection, const char *name);
bool selection_has_moment(const struct selection *selection, int64_t time);

/** Loads the kind with those attributes, unless it is ruled out. Lasts as long as the selection. */
const struct selected *select_spans(struct selection *selection, size_t kind, uint64_t attributes,
                                    enum select_rule rule);

/** Announces select_spans() for the chosen ones of a set of built-in kinds. */
void selection_want(struct selection *selection, uint64_t kinds, uint64_t attributes);

/** The window's verdict on any interval. `duration` is what counts towards totals. */
bool window_take(const struct intervals *window, enum edges edges, struct interval span,
                 int64_t *duration);

/** Whether the span counts, and for how long. */
static inline bool selected_take(const struct selected *selected, size_t row, int64_t *duration)
{
    const struct spans *spans = selected->spans;
    struct interval span = span_interval(spans, row);
    if (selected->window && (span.end < selected->hull.start || span.start >= selected->hull.end))
        return false;
    if ((selected->tracks && !selected->tracks[spans->track[row]]) ||
        (selected->names && !selected->names[spans->name[row]]) ||
        (selected->rows && !selected->rows[row]))
        return false;
    *duration = span.end - span.start;
    return !selected->window || window_take(selected->window, selected->edges, span, duration);
}

static inline bool selected_has(const struct selected *selected, size_t row)
{
    int64_t duration;
    return selected->count && selected_take(selected, row, &duration);
}

/** A span that counts, as trace reports show it: cut to the window's outer edges when clipping. */
struct interval selected_shown(const struct selected *selected, size_t row);
