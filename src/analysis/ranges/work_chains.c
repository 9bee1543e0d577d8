#include "analysis/ranges/work_chains.h"

struct work_chains work_chains_init(void)
{
    return (struct work_chains){g_array_new(FALSE, FALSE, sizeof(struct work)),
                                g_array_new(FALSE, FALSE, sizeof(int64_t))};
}

void work_chains_deinit(struct work_chains *chains)
{
    g_array_unref(chains->work);
    g_array_unref(chains->inner);
}

bool work_chains_add(struct work_chains *chains, struct nesting *ranges, struct work work,
                     const struct work_origin *origin)
{
    int64_t inner = nesting_innermost(ranges, origin->pid, origin->tid, origin->time);
    if (inner == NO_ROW || !nesting_is_tidy(ranges, inner, origin->time))
        return false;
    g_array_append_val(chains->work, work);
    g_array_append_val(chains->inner, inner);
    return true;
}

/** A range of the chain at hand, and the work in it so far. */
struct chain_link {
    uint32_t position;
    struct work_set work;
    struct interval projected;
};

struct chain_walk {
    const struct nesting *ranges;
    chain_visitor *visit;
    void *context;
    size_t depth;
    struct chain_link open[MAX_NESTING_DEPTH];
    uint32_t entered[MAX_NESTING_DEPTH];
};

static void leave_range(struct chain_walk *walk)
{
    struct chain_link *range = &walk->open[--walk->depth];
    walk->visit(walk->context, range->position, &range->work, range->projected);
    if (walk->depth) {
        struct chain_link *outer = range - 1;
        work_set_include(&outer->work, &range->work);
        outer->projected = interval_widen(outer->projected, range->projected);
    }
    work_set_clear(&range->work);
}

/** To a later position, or to NO_ROW. An outer range always has a lower position. */
static void move_to(struct chain_walk *walk, uint32_t position)
{
    size_t count = 0;
    for (uint32_t top;
         (top = walk->depth ? walk->open[walk->depth - 1].position : NO_ROW) != position;) {
        if (position == NO_ROW || (top != NO_ROW && top > position)) {
            leave_range(walk);
        } else {
            walk->entered[count++] = position;
            position = walk->ranges->outer[position];
        }
    }
    while (count) {
        struct chain_link *range = &walk->open[walk->depth++];
        *range = (struct chain_link){walk->entered[--count], range->work, {INT64_MAX, INT64_MIN}};
    }
}

void work_chains_visit(const struct work_chains *chains, const struct nesting *ranges,
                       struct busy_clock *clock, chain_visitor *visit, void *context)
{
    const int64_t *inner = (const int64_t *)chains->inner->data;
    g_autofree uint32_t *order = sorted_rows(chains->inner->len, inner, NULL);
    g_autofree struct chain_walk *walk = g_new0(struct chain_walk, 1);
    walk->ranges = ranges;
    walk->visit = visit;
    walk->context = context;
    for (size_t i = 0; i < chains->inner->len; i++) {
        move_to(walk, inner[order[i]]);
        struct chain_link *range = &walk->open[walk->depth - 1];
        struct work work = g_array_index(chains->work, struct work, order[i]);
        struct clocked_work clocked = clock_work(clock, work);
        work_set_add(&range->work, &clocked);
        range->projected = interval_widen(
            range->projected, span_interval(trace_kind(clock->trace, work.kind), work.row));
    }
    move_to(walk, NO_ROW);
    for (size_t i = 0; i < MAX_NESTING_DEPTH; i++)
        work_set_deinit(&walk->open[i].work);
}
