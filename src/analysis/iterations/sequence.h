/* What one GPU or thread did, in the program's order, and the places at which that repeats. */
#pragma once

#include "model/launches.h"
#include "select/selection.h"

struct sequence {
    struct trace *trace;
    int64_t pid, gpu; /* gpu is NO_VALUE for a sequence of NVTX ranges */
    size_t count;
    struct work *items;
    uint16_t *tokens;      /* equal for the same work after the same work of its stream */
    double *before;        /* the time of the items before each, and then of all */
    int64_t *launched;     /* when each was, or the one before it; ascending. NULL for ranges. */
    int64_t launched_from; /* the last launch of work before the window; or INT64_MIN */
    int64_t main_stream;   /* the busiest */
    uint32_t *launches;    /* by the track of a thread: how much of the work it launched */
};

/** The work of the busiest GPU that the flags pass, and of `pid` unless that is NO_VALUE. */
struct sequence work_sequence(struct selection *selection, int64_t pid);

/** The same for the NVTX ranges of the process that has most time in them. */
struct sequence range_sequence(struct selection *selection, int64_t pid);
void sequence_deinit(struct sequence *sequence);

static inline const struct spans *item_spans(const struct sequence *sequence, size_t position)
{
    return trace_kind(sequence->trace, sequence->items[position].kind);
}

static inline struct interval item_time(const struct sequence *sequence, size_t position)
{
    return span_interval(item_spans(sequence, position), sequence->items[position].row);
}

static inline const struct track *item_track(const struct sequence *sequence, size_t position)
{
    return span_track(sequence->trace, item_spans(sequence, position),
                      sequence->items[position].row);
}

static inline uint32_t item_name(const struct sequence *sequence, size_t position)
{
    return item_spans(sequence, position)->name[sequence->items[position].row];
}

bool is_matrix_work(size_t kind, const char *name);

/* markers.c */

/** In the order of preference. */
enum marker_sort { MARKER_RANGE, MARKER_GRAPH, MARKER_KERNEL };

/** Something that cuts the sequence into pieces, each of which may be an iteration. */
struct marker {
    enum marker_sort sort;
    char *text, *title; /* see struct loop */
    char *range;
    bool is_folded;
    uint32_t name;  /* of the work that was proposed, or 0; see spell_markers() */
    size_t peers;   /* how many names of work run exactly as often */
    double share;   /* a range's time, as a share of the longest proposed range's */
    GArray *places; /* uint32_t: where the pieces start, ascending */

    /* Set by rate_marker(). */
    double coverage; /* the share of the sequence that lies in pieces like the typical one */
    double purity;   /* the share of the pieces that are like it */
    size_t typical;  /* a piece */
};

void marker_destroy(struct marker *marker);
DEFINE_GUARD(marker, marker_destroy)

static inline size_t marker_place(const struct marker *marker, size_t piece)
{
    return g_array_index(marker->places, uint32_t, piece);
}

/** The last piece is taken to be no longer than the one before it. */
size_t piece_end(const struct sequence *sequence, const struct marker *marker, size_t piece);

/** NO_VALUE unless the item is a graph that was traced as a whole. */
int64_t graph_id(const struct sequence *sequence, size_t position);

/** The struct markers that are worth rating. */
GPtrArray *propose_markers(const struct sequence *sequence);

/** Completes the texts of proposed kernels with a short pattern that matches each alone. */
void spell_markers(const struct sequence *sequence, const GPtrArray *markers);

/** Every `stride`th of a kernel's or graph's places. */
struct marker *thin_marker(const struct marker *marker, size_t stride);

/** The places of `kernel:REGEX[/STRIDE]` or `graph[:ID][/STRIDE]`. */
struct marker *find_work_marker(const struct sequence *sequence, const char *text, GError **error);

/* range_markers.c */

/** `rows` are NVTX ranges, by start. Each marks the first work that was launched from its start. */
struct marker *range_marker(const struct sequence *sequence, const GArray *rows, const char *name,
                            bool is_folded);
bool is_step_name(const char *name);
void propose_ranges(const struct sequence *sequence, GPtrArray *markers);

/* likeness.c */

void rate_marker(const struct sequence *sequence, struct marker *marker);

/** After how many pieces their pattern repeats; 1 if they have none. */
size_t find_stride(const struct sequence *sequence, const struct marker *marker);

/* choice.c */

/** The markers under which the sequence repeats, with the main loop's first. May be empty. */
GPtrArray *choose_markers(const struct sequence *sequence);
