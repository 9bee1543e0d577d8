/* When cards were busy, and with what. */
#pragma once

#include "analysis/selection.h"

/** One card's selected work, or one process's share of it. Not cut to the window. */
struct card_use {
    int64_t gpu, pid;               /* pid may be NO_VALUE for a whole card */
    struct intervals compute;       /* kernels and whole graphs, without communication */
    struct intervals communication; /* NCCL kernels */
    struct intervals copies;        /* copies and memsets */
    struct intervals any;           /* all three; indexed */
};

/**
 * A struct card_use for each card that has work anywhere in the file and passes the selection, by
 * gpu. With `by_process`, one for each process on each card. Kept with the selection.
 */
const GArray *card_uses(struct selection *selection, enum scope scope, bool by_process);

bool is_communication_kernel(const char *name);

/** By string: whether it names such a kernel. Free it with g_free(). */
bool *find_communication_kernels(const struct trace *trace, const struct spans *kernels);

/** True if the file has any kernel, copy, memset or graph. */
bool has_gpu_activity(struct trace *trace);
