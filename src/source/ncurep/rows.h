/* The tables and charts of a result's sections, as rows of one metric each. */
#pragma once

#include "source/ncurep/result.h"

/** Texts are ids in the pool, and 0 if absent. */
struct ncu_row {
    uint32_t section;
    uint32_t table; /* 0 for the section's first table, which has no title */
    uint32_t label, metric;
    bool shows_instances;
};

/** Of struct ncu_row, in the order in which they are shown. Only a first table has rows that lack
 * their metric. */
GArray *ncu_rows(const struct ncu_result *result, struct strings *strings, uint64_t capability);
