/* Time that a fix would remove from one file, and what the window would gain by that. */
#pragma once

#include "analysis/path/path.h"

struct fix {
    const struct path *path;
    int64_t *changes;    /* by step */
    struct keys threads; /* (pid, tid) to struct intervals; the tid is NO_VALUE for all */
    struct keys gpus;    /* a GPU to the struct intervals of its idle time */
    GArray *items;       /* of struct path_item */
};

struct fix fix_init(const struct path *path);
void fix_deinit(struct fix *fix);

/* A thread's waiting is never removed, nor is the profiler's time or what is unknown. */

void fix_thread(struct fix *fix, int64_t pid, int64_t tid, struct interval time);

/** The latency on that GPU, and the threads of the processes that use it. */
void fix_idle(struct fix *fix, int64_t gpu, struct interval time);

void fix_work(struct fix *fix, struct work work, int64_t time);
void fix_item(struct fix *fix, const struct path_item *item);

/** Call it once. */
int64_t fix_gain(struct fix *fix);

/** A fix gains at most what it removes from the path, so most need no replay. */
bool path_has_work(const struct path *path, struct work work);

/** From the row of a call that waits to its thread's next launch, an int64_t time. */
struct keys find_next_launches(const struct graph *graph);
