/* A selector applied to one trace: the window, and what else passes its flags. */
#pragma once

#include "base/intervals.h"
#include "select/needs.h"

/** An instance of a range whose launches are asked for. */
struct launch_site {
    int64_t pid, tid;
    struct interval time;
};

struct selection {
    struct trace *trace;
    const struct selector *selector;
    bool has_window; /* one was given */
    struct intervals window;
    char *note; /* says how the window was clamped; or NULL */
    GArray
        *launch_sites; /* of --launched-in or --filter-nvtx, by start, the longer first; or NULL */
    GPtrArray *selected; /* see select_spans() */
    GData *derived;      /* what analyses keep for the reports that follow */
};

/** Fails if the flags contradict each other, or name a kind that the trace does not have. */
bool selector_check(const struct selector *selector, const struct trace *trace, GError **error);

/**
 * The only place that resolves a window. For one it needs the trace's extent, and for the name of a
 * range the NVTX spans that may have that name. With `leaves_times`, --time is not resolved.
 * `trace` and `selector` must outlive it.
 */
struct selection *selection_create(struct trace *trace, const struct selector *selector,
                                   bool leaves_times, GError **error);
void selection_destroy(struct selection *selection);
DEFINE_GUARD(selection, selection_destroy)

/** How long the longest --time would be in a capture of that extent. */
int64_t selector_longest_time(const struct selector *selector, struct interval capture);

/** Whether a --time goes beyond the spans. selection_create() then needs the trace's counters. */
bool selector_passes_spans(const struct selector *selector, const struct trace *trace);

/** The given window, or else the trace's extent with the kinds that the flags name. Indexed. */
const struct intervals *selection_window(struct selection *selection);

/** Whether --kind and --track allow, of this kind, only the spans of DECOMPRESSION_KIND. */
bool selection_wants_only_decompressions(const struct selection *selection, size_t kind);

/** Whether --kind and --track allow the kind. */
bool selector_lists_kind(const struct selector *selector, const struct trace *trace, size_t kind);

/** Of a set of kinds, those that --kind and --track allow. */
uint64_t selector_listed_kinds(const struct selector *selector, const struct trace *trace,
                               uint64_t kinds);

/** False if --kind or --track rule the kind out. */
bool selection_lists_kind(const struct selection *selection, size_t kind);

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

/** The window's verdict on any interval. `duration` is what counts towards totals. */
bool window_take(const struct intervals *window, enum edges edges, struct interval span,
                 int64_t *duration);
