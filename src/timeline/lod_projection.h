/*
 * NVTX ranges as they look on each GPU: from the start of the first work that one launched there to
 * the end of the last. The replays of a graph that a range only built do not count.
 */
#pragma once

#include "select/selection.h"

void need_projected_spans(struct needs *needs);

/**
 * A span for each range and GPU, outer ranges first, on a track for each process and GPU. Sets
 * `*ranges` to the NVTX row of each; free that with g_free().
 */
struct spans projected_spans(struct selection *everything, uint32_t **ranges);
