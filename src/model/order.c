#include "model/order.h"

const uint32_t *order_by_start(struct trace *trace, size_t kind)
{
    static char in_order;
    if (!trace_kind(trace, kind)->count)
        return NULL;
    char name[32];
    g_snprintf(name, sizeof name, "order %zu", kind);
    void *order = trace_derived(trace, name);
    if (!order) {
        const struct spans *spans = trace_spans(trace, kind);
        const int64_t *start = spans->start, *end = spans->end;
        size_t row = 1;
        while (row < spans->count && (start[row - 1] < start[row] ||
                                      (start[row - 1] == start[row] && end[row - 1] >= end[row])))
            row++;
        order = row >= spans->count
                    ? trace_set_derived(trace, name, &in_order, NULL)
                    : trace_set_derived(trace, name, sorted_rows(spans->count, start, end), g_free);
    }
    return order == &in_order ? NULL : order;
}

size_t count_started_before(const struct spans *spans, const uint32_t *order, size_t count,
                            int64_t time)
{
    size_t low = 0;
    for (size_t high = count; low < high;) {
        size_t middle = (low + high) / 2;
        if (spans->start[row_at(order, middle)] < time)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void merged_walk_init(struct merged_walk *walk, struct trace *trace, uint64_t kinds)
{
    *walk = (struct merged_walk){0};
    for (size_t kind = 0; kind < BUILTIN_KINDS; kind++) {
        if (kinds & BIT(kind) && trace_kind(trace, kind)->count) {
            g_assert(walk->count < G_N_ELEMENTS(walk->lanes));
            walk->lanes[walk->count].spans = trace_kind(trace, kind);
            walk->lanes[walk->count++].order = order_by_start(trace, kind);
        }
    }
}
