#include "analysis/kernel/advice.h"

#include <math.h>

#define LEAST_GAIN_PCT 0.5
#define TELLING_GAIN_PCT 10

static int compare_advice(const void *first, const void *second)
{
    const struct advice *a = *(void *const *)first, *b = *(void *const *)second;
    return !!isnan(a->speedup_pct) - !!isnan(b->speedup_pct)
               ?: (a->speedup_pct < b->speedup_pct) - (a->speedup_pct > b->speedup_pct);
}

GPtrArray *rank_advice(const struct profiled_launch *launch)
{
    GPtrArray *ranked = g_ptr_array_new();
    for (size_t i = 0; i < launch->advice->len; i++) {
        struct advice *advice = &g_array_index(launch->advice, struct advice, i);
        if (isnan(advice->speedup_pct)
                ? advice->sort == ADVICE_WARNING || advice->sort == ADVICE_OPTIMISATION
                : advice->speedup_pct >= LEAST_GAIN_PCT)
            g_ptr_array_add(ranked, advice);
    }
    g_ptr_array_sort(ranked, compare_advice);
    for (unsigned i = 0; i < ranked->len; i++) {
        const struct advice *advice = ranked->pdata[i];
        if (!advice->is_local && advice->speedup_pct >= TELLING_GAIN_PCT) {
            g_ptr_array_insert(ranked, 0, g_ptr_array_steal_index(ranked, i));
            break;
        }
    }
    return ranked;
}
