/* When GPUs were busy, and with what. */
#pragma once

#include "analysis/gpu/classes.h"
#include "select/selected.h"

/** One GPU's selected work, or one process's share of it. Not cut to the window. */
struct gpu_use {
    int64_t gpu, pid;               /* pid may be NO_VALUE for a whole GPU */
    struct intervals compute;       /* kernels and whole graphs, without communication */
    struct intervals communication; /* kernels of that class */
    struct intervals copies;        /* copies and memsets */
    struct intervals any;           /* all three; indexed */
};

/**
 * A struct gpu_use for each GPU that has work anywhere in the file and passes the selection, by
 * gpu. With `by_process`, one for each process on each GPU. Needs the GPU kinds selected by that
 * rule. Kept with the selection.
 */
const GArray *gpu_uses(struct selection *selection, enum select_rule rule, bool by_process);

/** How a GPU's window divides. Time is unknown while work that the capture lacks may have run. */
struct gpu_time {
    int64_t busy, idle, unknown;
};

/** `pid` is the use's, or NO_VALUE for the whole GPU. Needs need_health(). */
struct gpu_time gpu_time_of(struct selection *selection, const struct gpu_use *use, int64_t pid);

/**
 * The GPUs, or with `by_process` the processes on them, that have no work in the file though some
 * was launched: a struct gpu_use each, without times. The gpu may be NO_VALUE.
 */
GArray *unrecorded_uses(struct selection *selection, bool by_process);

/** The same with the user's classes, which can change what is communication. The caller owns it. */
GArray *classed_gpu_uses(struct selection *selection, enum select_rule rule, bool by_process,
                         const struct classes *classes);
