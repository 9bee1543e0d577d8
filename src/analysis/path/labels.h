/* What a step's own time was spent on. */
#pragma once

#include "analysis/path/graph.h"

enum cause {
    CAUSE_KERNELS,
    CAUSE_COPIES,
    CAUSE_COMMUNICATION,
    CAUSE_LAUNCHES,
    CAUSE_CUDA_CALLS,
    CAUSE_HOST,
    CAUSE_PROFILER,
    CAUSE_UNKNOWN,
    CAUSES,
};

extern const char *const cause_names[CAUSES];

/** Where an activity's name comes from. */
enum name_source { FROM_NOTHING, FROM_WORK, FROM_CALL, FROM_RANGES, FROM_OS_CALL };

struct activity {
    enum cause cause;
    enum name_source source;
    uint32_t name; /* one of the labeller's `names` */
};

/** A stretch of one step with one activity. */
struct piece {
    const struct step *step;
    struct interval time;
    struct activity activity;
    uint32_t range; /* for piece_is_in_range() */
};

typedef void piece_visitor(void *context, const struct piece *piece);

struct labeller;

void need_labels(struct needs *needs);

/** Threads can be labelled only within `near`, on the graph's axis. NULL stands for any time. */
struct labeller *labeller_create(const struct graph *graph, struct strings *names,
                                 const struct intervals *near);
void labeller_destroy(struct labeller *labeller);
DEFINE_GUARD(labeller, labeller_destroy)

/** Visits the pieces of `time`, which is part of the step's own. Fastest in time order. */
void label_step(struct labeller *labeller, const struct step *step, struct interval time,
                piece_visitor *visit, void *context);

/** Whether the name of a range around the piece matches. `known` is for this function's notes. */
bool piece_is_in_range(struct labeller *labeller, const struct piece *piece, const GRegex *pattern,
                       struct keys *known);

/** A launch call this long, waiting aside, is loading a module, or the profiler is at work in it.
 */
static inline bool is_long_launch(int64_t time)
{
    return time > 1000000;
}

/** Stands between the ranges of a name from FROM_RANGES. */
#define BETWEEN_RANGES "/"
