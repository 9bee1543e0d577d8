/* Where the nodes of CUDA graphs come from. Needs RECORDS_GRAPH_NODES and ATTR_GRAPH_NODE. */
#pragma once

#include "model/trace.h"

/**
 * For each span of a GPU kind, the row of RECORDS_GRAPH_NODES that created the node that it
 * replays, or NO_ROW. Instantiating a graph clones its nodes; this is the node that was first
 * cloned. NULL if the file has no nodes. Kept with the trace.
 */
const uint32_t *node_creations_of(struct trace *trace, size_t kind);

/** `time`, widened to the creation of the nodes that the loaded work replays. */
struct interval time_with_node_creations(struct trace *trace, struct interval time);
