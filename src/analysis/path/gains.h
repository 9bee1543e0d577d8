/* What the window would gain if some activities took another time. */
#pragma once

#include "analysis/path/path.h"

/** Fills `gains` with the gain of each item if it took no time, on the path or off it. */
void item_gains(const struct path *path, const struct path_item *items, size_t count,
                int64_t *gains);

/** Takes the time of those items off `changes`, which is for graph_replay(). */
void remove_items(const struct path *path, const struct path_item *items, size_t count,
                  int64_t *changes);

/** One --what-if. */
struct what_if {
    GRegex *pattern;
    double factor;
    bool has_matched; /* set by predict() */
};

struct prediction {
    int64_t gain;           /* negative for a loss */
    int64_t time[CAUSES];   /* of the new critical path, within the window */
    struct activity leader; /* its longest activity */
};

struct prediction predict(const struct path *path, struct what_if *changes, size_t count);
