/*
 * What waited for what. A step is a moment on a thread or a stream, and waits for two earlier
 * steps. Its own time runs from the later of those to the step. docs/why.md gives the rules.
 */
#pragma once

#include "analysis/ranks/clock.h"
#include "model/launches.h"
#include "select/selection.h"

enum step_sort {
    STEP_ORIGIN, /* the start of a file's window */
    STEP_JOIN,   /* the later of two steps; it has no time of its own */
    STEP_THREAD,
    STEP_WORK, /* plus a GPU kind. Its own time is the latency until the work starts, and the work.
                */
};

#define NO_STEP UINT32_MAX
enum { MAX_LANES = 1 << 24 };

struct step {
    int64_t time;
    uint32_t before; /* the previous step of its thread or stream */
    uint32_t other;  /* what else it waits for; the same as `before` if nothing */
    uint32_t row;    /* the work, or the CUDA call that ends here; or NO_ROW */
    uint32_t lane : 24;
    uint32_t sort : 3;
    uint32_t is_inferred : 1;  /* `other` was guessed from timing */
    uint32_t is_confirmed : 1; /* but the OS saw it wait, so only its own time is in doubt */
    uint32_t is_doubtful : 1;  /* it waited for something that the capture does not show */
    uint32_t is_launch : 1;
};

/** A thread or a stream. */
struct lane {
    uint32_t file;
    int64_t pid, tid, gpu, context, stream; /* NO_VALUE where it does not apply */
    bool is_stream;
    int64_t shift;   /* from the times of its spans to the graph's */
    uint32_t lender; /* the thread whose ranges name its time where it has none; or NO_KEY */
};

struct graph_file {
    struct selection *selection;
    int64_t offset;       /* onto the graph's axis */
    struct clock clock;   /* what that offset leaves: the drift, and which files it is tied to */
    struct interval hull; /* of its window, on that axis */
    uint32_t *step_of_work[GPU_KINDS]; /* by row; NO_STEP if it is left out */
    const uint32_t *launches[GPU_KINDS];
    bool is_bystander; /* the flags choose only other files, so the path may cross it but not end
                          here */
};

/** What weakens the answer. */
struct graph_gaps {

    size_t collectives, lone_collectives; /* the second met no other rank */
    int64_t first_to_last; /* arrival, summed over the collectives between set-up and exit */
    size_t unmatched_files;
    int64_t migration; /* how long unified memory was being moved */
};

struct graph {
    size_t file_count;
    struct graph_file *files; /* step i is the origin of file i */
    struct intervals window;  /* indexed */
    GArray *lanes;            /* of struct lane */
    struct step *steps;
    size_t count, capacity;
    uint32_t *order; /* every step comes after the two that it waits for */
    uint32_t end;    /* the step that ends the window */
    struct graph_gaps gaps;
};

void need_graph(struct needs *needs);

/** Derives what the graph shares with other analyses. Another thread may then build it. */
void graph_prepare(struct selection *selection);

/** One selection for each file. Several files must be loaded whole. */
struct graph *graph_create(struct selection *const *selections, size_t count);
void graph_destroy(struct graph *graph);
DEFINE_GUARD(graph, graph_destroy)

/**
 * Each step keeps its own time, and `times[step]` is added to that. The array is then overwritten
 * with the new times. Returns how much sooner the window ends.
 */
int64_t graph_replay(const struct graph *graph, int64_t *times);

/** All zeros, for graph_replay(). Free it with g_free(). */
int64_t *graph_changes(const struct graph *graph);

static inline struct lane *graph_lane(const struct graph *graph, uint32_t lane)
{
    return &g_array_index(graph->lanes, struct lane, lane);
}

static inline struct trace *lane_trace(const struct graph *graph, const struct lane *lane)
{
    return graph->files[lane->file].selection->trace;
}

static inline struct interval step_own_time(const struct graph *graph, const struct step *step)
{
    return (struct interval){MAX(graph->steps[step->before].time, graph->steps[step->other].time),
                             step->time};
}

/** Where a STEP_WORK's latency ends and its work begins. */
static inline int64_t step_work_start(const struct graph *graph, const struct step *step)
{
    const struct lane *lane = graph_lane(graph, step->lane);
    const struct spans *work = trace_kind(lane_trace(graph, lane), step->sort - STEP_WORK);
    return step->row == NO_ROW ? step->time : MIN(work->start[step->row] + lane->shift, step->time);
}
