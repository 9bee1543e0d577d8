/* The profiler's advice on a launch, by how much it may gain. */
#pragma once

#include "model/trace.h"

/**
 * Its struct advice that may gain something, by the estimate. A local estimate may gain nothing, so
 * the best for the whole kernel goes first if it is not small.
 */
GPtrArray *rank_advice(const struct profiled_launch *launch);
