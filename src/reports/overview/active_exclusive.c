#include "reports/overview/active_exclusive.h"

#include "model/order.h"

/** One kind's selected spans, by start. */
struct claimant {
    const struct selected *selected;
    const uint32_t *order;
    size_t position; /* after that of `row` */
    uint32_t row;
    struct interval span;
};

static bool advance(struct claimant *claimant)
{
    while (claimant->position < claimant->selected->count) {
        claimant->row = row_at(claimant->order, claimant->position++);
        claimant->span = span_interval(claimant->selected->spans, claimant->row);
        if (selected_has(claimant->selected, claimant->row))
            return true;
    }
    return false;
}

static bool comes_before(const struct claimant *a, const struct claimant *b)
{
    return a->span.start != b->span.start ? a->span.start < b->span.start
           : a->span.end != b->span.end   ? a->span.end > b->span.end
                                          : a->selected->spans->kind < b->selected->spans->kind;
}

void share_out_time(struct selection *selection, size_t kinds, take_part *take, void *context)
{
    g_autofree struct claimant *claimants = g_new(struct claimant, kinds);
    size_t count = 0;
    for (size_t kind = 0; kind < kinds; kind++) {
        if (trace_kind_is_sampled(selection->trace, kind))
            continue;
        const struct selected *selected = select_spans(selection, kind, SELECT_STRICT);
        claimants[count] = (struct claimant){
            selected, selected->count ? order_by_start(selection->trace, kind) : NULL};
        count += advance(&claimants[count]);
    }
    for (int64_t reached = INT64_MIN; count;) {
        struct claimant *first = claimants;
        for (size_t i = 1; i < count; i++)
            first = comes_before(&claimants[i], first) ? &claimants[i] : first;
        struct interval part = {MAX(reached, first->span.start), first->span.end};
        if (part.end > part.start)
            take(context, first->selected, first->row, part);
        reached = MAX(reached, part.end);
        if (!advance(first))
            *first = claimants[--count];
    }
}
