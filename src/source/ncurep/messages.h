/* What the profiler's rules said about a result. */
#pragma once

#include "source/ncurep/result.h"

enum { NCU_INFORMATION = 1, NCU_WARNING, NCU_ERROR, NCU_OPTIMISATION };
enum { NCU_LOCAL_SPEEDUP = 1, NCU_GLOBAL_SPEEDUP };

/** Texts are ids in the pool, and 0 if absent. */
struct ncu_message {
    uint32_t section, rule, title;
    uint32_t text; /* with its links written out */
    uint64_t sort, speedup_sort;
    double speedup_pct;
};

/** Of struct ncu_message, in the order of their sections. */
GArray *ncu_messages(const struct ncu_result *result, struct strings *strings);
