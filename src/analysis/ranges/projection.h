/* NVTX ranges projected onto the GPU: a range owns the work whose launch it encloses. */
#pragma once

#include "analysis/ranges/nesting.h"
#include "model/launches.h"
#include "select/selected.h"

struct projected_range {
    struct interval time; /* from the first owned work's start to the last one's end */
    uint32_t operations;
};

/**
 * By position. Work counts wherever it ran, but with a clipped window only if it was launched in
 * it. Free it with g_free().
 */
struct projected_range *project_ranges(struct selection *selection, struct nesting *ranges);
void need_projection(struct needs *needs);

/** How a range sits among the others of its thread. Only push/pop ranges nest. */
struct range_family {
    uint32_t parent; /* a position, or NO_ROW */
    uint32_t depth, children;
};

/** By position. Free it with g_free(). */
struct range_family *range_families(const struct trace *trace, const struct nesting *ranges);
