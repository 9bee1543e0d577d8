/* The critical path: the chain of steps that determines when the window ends. */
#pragma once

#include "analysis/path/labels.h"

enum phase { START_UP, STEADY, SHUT_DOWN, PHASES };

/** All of the path's time in one activity and phase. */
struct path_item {
    struct activity activity;
    enum phase phase;
    int64_t time;
    struct interval longest; /* piece, on the graph's axis */
};

struct path {
    struct graph *graph;
    struct strings *names;
    GArray *steps;                /* uint32_t, in time order */
    struct intervals inferred;    /* the stretches that rest on a guess */
    struct interval steady;       /* from the first regular GPU work to the last */
    GArray *items;                /* of struct path_item, the longest first */
    int64_t time[PHASES][CAUSES]; /* they add up to the window */
    struct keys processes;        /* (file, pid) to their int64_t time */
    struct intervals on_threads;  /* when the path was on a thread; indexed */
    int64_t in_work;              /* how long it was in GPU work */
    uint8_t *has_step;            /* by step */
};

void need_path(struct needs *needs);

/** Takes the graph over. */
struct path *path_create(struct graph *graph);
void path_destroy(struct path *path);
DEFINE_GUARD(path, path_destroy)

/** That of one file. Kept with the selection. */
struct path *path_of(struct selection *selection);

/** Visits the path's pieces within the window, in time order. */
void path_visit(const struct path *path, piece_visitor *visit, void *context);

/** Visits the parts of a piece that lie in the window, split at the borders of the phases. */
void path_split(const struct path *path, const struct piece *piece, piece_visitor *visit,
                void *context);

static inline enum phase path_phase(const struct path *path, int64_t time)
{
    return time < path->steady.start ? START_UP : time < path->steady.end ? STEADY : SHUT_DOWN;
}

static inline const char *path_name(const struct path *path, struct activity activity)
{
    return strings_get(path->names, activity.name);
}

/** Over all phases. */
int64_t path_time(const struct path *path, enum cause cause);

/** The most that any one stream worked while the path was on a thread. */
int64_t path_work_beside_threads(const struct path *path);
