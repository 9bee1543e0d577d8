/* The selection as the user states it, before it meets any trace. */
#pragma once

#include "base/error.h"
#include "base/guard.h"

#include <stdint.h>

enum edges { EDGES_CLIP, EDGES_OVERLAP, EDGES_INSIDE };

struct time_bound {
    int64_t ns;       /* NO_VALUE if it was left out */
    bool is_relative; /* to the capture's start */
};

struct time_range {
    struct time_bound start, end;
};

/** The numbers of a track that can be chosen by. */
enum track_number { BY_PID, BY_TID, BY_GPU, BY_CONTEXT, BY_STREAM, TRACK_NUMBERS };

extern const char *const track_number_names[TRACK_NUMBERS];

/** One --track. */
struct track_pattern {
    char *kind;
    int64_t number[TRACK_NUMBERS]; /* NO_VALUE matches anything */
};

struct selector {
    GArray *times;                  /* of struct time_range */
    GPtrArray *nvtx, *launched_in;  /* NAME[@DOMAIN][/INDEX] */
    GPtrArray *kinds;               /* names in lower case */
    GArray *numbers[TRACK_NUMBERS]; /* of int64_t */
    GArray *tracks;                 /* of struct track_pattern */
    GRegex *name;
    enum edges edges;
    bool has_edges;     /* they were stated */
    bool projects_nvtx; /* `nvtx` is as nsys takes it; see "filter-nvtx" in choice.c */
    bool any_thread, exclude_overhead, fold_names;
    GPtrArray *words; /* the command-line arguments that state this choice */
};

struct selector_flag {
    const char *name;
    const char *value; /* "START/END"; NULL for a switch */
    const char *help;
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

/** The choice that `words`, up to a NULL, state; see `choice->words`. NULL on error. */
struct selector *selector_from_words(const char *const *words, GError **error);

/** True if anything but the window narrows the choice. */
bool selector_limits_spans(const struct selector *selector);

/** A user's regular expression, or NULL with a usage error. */
GRegex *compile_pattern(const char *text, GError **error);
