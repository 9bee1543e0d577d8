#include "reports/overview/active_sums.h"

#include <string.h>

/** The order of the finished table, for the sums of one file. */
struct sum_order {
    const struct trace *trace;
    const struct lod_names *names;
    enum { BY_COUNT, BY_TOTAL, BY_ACTIVE, BY_KIND, BY_NAME } column;
    bool is_downwards;
};

static int compare_sums(const void *first, const void *second, void *context)
{
    const struct sum_order *order = context;
    const struct lod_sum *a = first, *b = second;
    int sign = order->is_downwards ? -1 : 1,
        numbers = order->column == BY_COUNT    ? compare_integers(a->count, b->count)
                  : order->column == BY_TOTAL  ? compare_integers(a->total, b->total)
                  : order->column == BY_ACTIVE ? compare_integers(a->active, b->active)
                                               : 0;
    if (numbers)
        return sign * numbers;
    int kinds = a->kind == b->kind ? 0
                                   : strcmp(trace_kind(order->trace, a->kind)->about.name,
                                            trace_kind(order->trace, b->kind)->about.name);
    const char *x = order->names->text[a->name], *y = order->names->text[b->name];
    /* An empty name is NULL, which comes last either way. */
    int names = !*x - !*y ?: (order->column == BY_NAME ? sign : 1) * strcmp(x, y);
    return order->column == BY_NAME ? names ?: kinds
                                    : (order->column == BY_KIND ? sign : 1) * kinds ?: names;
}

GArray *leading_sums(struct run *run, const struct lod_names *names, bool by_kind, bool by_name,
                     size_t *count)
{
    static const char *const columns[] = {"count", "total", "active", "kind"};
    const GArray *sums = timeline_sums(run->timeline, run->selection);
    const char *text = run->query->order ?: run->query->report->table->order;
    struct sum_order order = {run->trace, names, .is_downwards = *text == '-'};
    while (order.column < BY_NAME &&
           !g_str_has_prefix(text + order.is_downwards, columns[order.column]))
        order.column++;
    *count = 0;
    size_t limit = by_name && run->result->rank == NO_VALUE && run->query->limit ? run->query->limit
                                                                                 : SIZE_MAX;
    GArray *kept = g_array_new(FALSE, FALSE, sizeof(struct lod_sum));
    struct lod_sum last = {EVERY};
    for (size_t i = 0; i < sums->len; i++) {
        const struct lod_sum *sum = &g_array_index(sums, struct lod_sum, i);
        if ((sum->kind != EVERY) != by_kind || (sum->name != EVERY) != by_name)
            continue;
        ++*count;
        if (last.kind == EVERY || compare_sums(sum, &last, &order) < 0)
            g_array_append_vals(kept, sum, 1);
        if (kept->len / 2 > limit) {
            g_array_sort_with_data(kept, compare_sums, &order);
            last = g_array_index(g_array_set_size(kept, limit), struct lod_sum, limit - 1);
        }
    }
    return kept;
}
