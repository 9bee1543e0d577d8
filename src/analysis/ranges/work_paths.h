/* The NVTX path of GPU work: the push/pop ranges that own it, from the outermost in. */
#pragma once

#include "select/origins.h"

struct work_paths;

static inline void need_work_paths(struct needs *needs)
{
    need_origins(needs);
    needs->aspects |= ASPECT_FOLDING;
}

/** Of the work in the window. Lasts as long as the selection. */
struct work_paths *work_paths_of(struct selection *selection);

/**
 * "step/forward/NCCL:ncclAllReduce", as a string that it adds to the trace's; 0 outside all ranges.
 * `links` may be NULL, or gets a bit for each enum link by which those ranges own the work.
 */
uint32_t work_path(struct work_paths *paths, struct work work, uint64_t *links);
