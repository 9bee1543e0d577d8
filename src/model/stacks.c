#include "model/stacks.h"

#include "base/sort.h"

struct stack stacks_find(const struct stacks *stacks, int64_t id)
{
    size_t i = stacks->count ? (uint64_t)id - stacks->id[0] : 0; /* ids mostly have no gaps */
    if (i >= stacks->count || stacks->id[i] != id)
        i = count_below(stacks->id, stacks->count, id);
    if (i == stacks->count || stacks->id[i] != id)
        return (struct stack){0};
    return (struct stack){stacks->first[i + 1] - stacks->first[i],
                          stacks->frames + stacks->first[i]};
}

void stacks_deinit(struct stacks *stacks)
{
    g_free(stacks->id);
    g_free(stacks->first);
    g_free(stacks->frames);
    *stacks = (struct stacks){0};
}
