/*
 * A kind's spans, thread by thread, for questions like "which ranges enclose this call?". The slow
 * twin looks at every span of the thread; here each span points to the nearest earlier one that
 * ends no sooner, so a search skips whole finished subtrees.
 */
#pragma once

#include "base/intervals.h"
#include "model/trace.h"

enum { MAX_NESTING_DEPTH = 4096 };

#define ANY_STYLE UINT64_MAX

/** Spans are known by their position: by thread, then by start, the longer first. */
struct nesting {
    const struct spans *spans;
    struct keys threads; /* (pid, tid) to a struct thread_positions */
    size_t count;
    uint32_t *row;    /* by position */
    uint32_t *outer;  /* by position: the innermost enclosing position, or NO_ROW */
    bool *is_crossed; /* by position: an earlier span ends inside it */
};

struct thread_positions {
    uint32_t first, end;
    uint32_t hint; /* where the last search ended; the next is usually close */
    uint32_t depth;
};

/**
 * Takes the spans of the `styles` that touch `near`, which may be NULL for all. Nesting deeper than
 * the limit sets the trace's error.
 */
struct nesting *nesting_create(struct trace *trace, size_t kind, uint64_t styles,
                               const struct intervals *near);

/** Without the limit, for those who never go through all the spans around each moment. */
struct nesting *nesting_create_deep(struct trace *trace, size_t kind, uint64_t styles,
                                    const struct intervals *near);
void nesting_destroy(struct nesting *nesting);
DEFINE_GUARD(nesting, nesting_destroy)

/** All the spans of the `styles`. Kept with the trace. */
struct nesting *nesting_of(struct trace *trace, size_t kind, uint64_t styles);

/** The position of the last-starting span of the thread that contains `time`, or NO_ROW. */
uint32_t nesting_innermost(struct nesting *nesting, int64_t pid, int64_t tid, struct interval time);

/** The same for one moment, until `*until`. `thread` is one of its `threads`, or NULL. */
uint32_t nesting_at(struct nesting *nesting, struct thread_positions *thread, int64_t time,
                    int64_t *until);

/** The next span outwards that contains `time`, even where ranges overlap without nesting. */
uint32_t nesting_next_outer(const struct nesting *nesting, const struct trace *trace,
                            uint32_t position, struct interval time);

/** Whether the spans that contain `time`, from this one outwards, are just its chain of `outer`. */
static inline bool nesting_is_tidy(const struct nesting *nesting, uint32_t position,
                                   struct interval time)
{
    return !nesting->is_crossed[position] &&
           time.end > nesting->spans->start[nesting->row[position]];
}

struct thread_activity {
    int64_t covered;  /* how much of the time was in some span */
    uint32_t longest; /* the row that overlaps it most, or NO_ROW */
};

struct thread_activity nesting_activity(struct nesting *nesting, int64_t pid, int64_t tid,
                                        struct interval time);

/** "outer/inner" for the NVTX ranges around `time`; empty if there are none. */
void append_range_path(GString *path, struct trace *trace, struct nesting *ranges,
                       const uint32_t *names, const struct track *thread, struct interval time,
                       const char *separator);
