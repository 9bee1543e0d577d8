/*
 * Work whose owners are just one chain of nested ranges. The slow twin gives each piece to every
 * range around it; here each range passes its work, merged, to the one around it, so depth costs
 * nothing.
 */
#pragma once

#include "analysis/gpu/work_sets.h"
#include "analysis/ranges/nesting.h"
#include "select/origins.h"

struct work_chains {
    GArray *work;  /* of struct work */
    GArray *inner; /* for each, the int64_t position of its innermost range */
};

struct work_chains work_chains_init(void);
void work_chains_deinit(struct work_chains *chains);

/** False, and nothing is added, unless the ranges around that time of the thread are a chain. */
bool work_chains_add(struct work_chains *chains, struct nesting *ranges, struct work work,
                     const struct work_origin *origin);

/** `projected` is from the first start of that work to its last end. */
typedef void chain_visitor(void *context, uint32_t position, struct work_set *work,
                           struct interval projected);

/** Visits each range that has work, once. */
void work_chains_visit(const struct work_chains *chains, const struct nesting *ranges,
                       struct busy_clock *clock, chain_visitor *visit, void *context);
