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

struct choice {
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

struct choice_flag {
    const char *name;
    const char *value; /* "START/END"; NULL for a switch */
    const char *help;
    bool (*set)(struct choice *choice, int detail, const char *value, GError **error);
    int detail;
    bool is_from_nsys; /* only the commands that nsys has take it */
};

/** Ends with a flag whose name is NULL. */
extern const struct choice_flag choice_flags[];

struct choice *choice_create(void);
void choice_destroy(struct choice *choice);
DEFINE_GUARD(choice, choice_destroy)

/** Applies `--flag value`. A switch ignores the value. Flags that take lists add up. */
bool choice_set(struct choice *choice, const char *flag, const char *value, GError **error);

/** The choice that `words`, up to a NULL, state; see `choice->words`. NULL on error. */
struct choice *choice_from_words(const char *const *words, GError **error);

/** True if anything but the window narrows the choice. */
bool choice_filters_spans(const struct choice *choice);

/** A user's regular expression, or NULL with a usage error. */
GRegex *compile_pattern(const char *text, GError **error);
