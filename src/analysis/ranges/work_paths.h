/* The NVTX path of GPU work: the push/pop ranges that own it, from the outermost in. */
#pragma once

#include "base/tree.h"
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
 * The path's number, or TREE_ROOT outside all ranges. `links` may be NULL, or gets a bit for each
 * enum link by which its ranges own the work.
 */
uint32_t work_path_number(struct work_paths *paths, struct work work, uint64_t *links);

/** Sets `rows` (of uint32_t) to ranges that have the path's names, from the outermost in. */
void work_path_ranges(const struct work_paths *paths, uint32_t number, GArray *rows);

/**
 * "step/forward/NCCL:ncclAllReduce", as a string that it adds to the trace's; 0 outside all ranges.
 */
uint32_t work_path(struct work_paths *paths, struct work work, uint64_t *links);
