/* The selection as the user states it, before it meets any trace. */
#pragma once

#include "base/error.h"
#include "base/guard.h"
#include "base/numbers.h"
#include "select/time_range.h"

#include <stdint.h>

enum edges { EDGES_CLIP, EDGES_OVERLAP, EDGES_INSIDE };

/** What a selection flag does. A report says which of these apply to it. */
enum aspect {
    ASPECT_WINDOW = 1 << 0,
    ASPECT_EDGES = 1 << 1,
    ASPECT_KIND = 1 << 2,
    ASPECT_TRACK = 1 << 3,
    ASPECT_GPU = 1 << 4,
    ASPECT_STREAM = 1 << 5,
    ASPECT_PID = 1 << 6,
    ASPECT_TID = 1 << 7,
    ASPECT_NAME = 1 << 8,
    ASPECT_LAUNCH = 1 << 9,
    ASPECT_OVERHEAD = 1 << 10,
    ASPECT_FOLDING = 1 << 11,
    ASPECT_MARKER = 1 << 12,
    ALL_ASPECTS = (1 << 13) - 1,
};

/** The numbers of a track that can be chosen by. */
enum track_number { BY_PID, BY_TID, BY_GPU, BY_CONTEXT, BY_STREAM, TRACK_NUMBERS };

extern const char *const track_number_names[TRACK_NUMBERS];

/** One --track. */
struct track_pattern {
    char *kind;
    int64_t number[TRACK_NUMBERS]; /* NO_VALUE matches anything */
    int64_t rank;                  /* likewise */
};

#define ANY_TRACK \
    ((struct track_pattern){NULL, {NO_VALUE, NO_VALUE, NO_VALUE, NO_VALUE, NO_VALUE}, NO_VALUE})

static inline bool pattern_has_rank(const struct track_pattern *pattern, int64_t rank)
{
    return pattern->rank == NO_VALUE || pattern->rank == rank;
}

struct selector {
    GArray *times;                  /* of struct time_range */
    GPtrArray *nvtx, *launched_in;  /* NAME[@DOMAIN][/INDEX] */
    GPtrArray *nvtx_patterns;       /* of GRegex */
    GPtrArray *kinds;               /* names in lower case */
    GArray *numbers[TRACK_NUMBERS]; /* of int64_t */
    GArray *ranks;                  /* likewise */
    GArray *tracks;                 /* of struct track_pattern */
    GRegex *name;
    char *marker; /* --on; or NULL */
    bool has_iterations;
    int64_t first_iteration, last_iteration; /* both included */
    enum edges edges;
    bool has_edges;      /* they were stated */
    bool has_nsys_edges; /* a --filter-time or --times has implied them */
    bool projects_nvtx;  /* `nvtx` is as nsys takes it; see "filter-nvtx" in selector.c */
    bool any_thread, exclude_overhead, fold_names;
    uint32_t given;   /* a bit for each of `selector_flags` that was */
    GPtrArray *words; /* the command-line arguments that state it */
};

struct selector_flag {
    const char *name;
    const char *value; /* "START/END"; NULL for a switch */
    const char *help;
    enum aspect aspect; /* 0 if it only changes another flag, or applies to all */
    bool (*set)(struct selector *selector, int detail, const char *value, GError **error);
    int detail;
    bool is_from_nsys; /* only the commands that nsys has take it */
};

/** Ends with a flag whose name is NULL. */
extern const struct selector_flag selector_flags[];

struct selector *selector_create(void);
void selector_destroy(struct selector *selector);
DEFINE_GUARD(selector, selector_destroy)

/** Applies `--flag value`. A switch ignores the value. Flags that take lists add up. */
bool selector_set(struct selector *selector, const char *flag, const char *value, GError **error);

/** The selector that `words`, up to a NULL, state; see `selector->words`. NULL on error. */
struct selector *selector_from_words(const char *const *words, GError **error);

/** True if anything but the window narrows the selection. */
bool selector_limits_spans(const struct selector *selector);

/** True if it names ranks, processes, threads, GPUs, streams or tracks. */
bool selector_names_places(const struct selector *selector);

/** Whether --rank and --track leave anything of the capture with that rank. */
bool selector_has_rank(const struct selector *selector, int64_t rank);

/** The ranks (int64_t) that those two flags name. The caller owns the list. */
GArray *selector_named_ranks(const struct selector *selector);

/** True if NVTX ranges set or narrow its window. */
static inline bool selector_has_ranges(const struct selector *selector)
{
    return selector->nvtx->len || selector->nvtx_patterns->len;
}

/** True if it has a window, which only a trace can resolve. */
static inline bool selector_has_window(const struct selector *selector)
{
    return selector->times->len || selector_has_ranges(selector) || selector->has_iterations;
}

/** The ranges whose launches are asked for: --launched-in, or --filter-nvtx. */
static inline const GPtrArray *selector_launchers(const struct selector *selector)
{
    return selector->projects_nvtx ? selector->nvtx : selector->launched_in;
}

/** A user's regular expression, or NULL with a usage error. */
GRegex *compile_pattern(const char *text, GError **error);
