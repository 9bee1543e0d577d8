#include "reports/overview/active_sums.h"

#include <string.h>

/** The order of the finished table, for the sums of one file. */
struct sum_order {
    const struct trace *trace;
    const struct lod_names *names;
    enum { BY_COUNT, BY_TOTAL, BY_ACTIVE, BY_KIND, BY_NAME } column;
    bool is_downwards;
};

/** Smaller for the sums that come earlier; 0 for all if the order is by a text. */
static inline int64_t sort_key(const struct sum_order *order, const struct lod_sum *sum)
{
    int64_t value = order->column == BY_COUNT    ? sum->count
                    : order->column == BY_TOTAL  ? sum->total
                    : order->column == BY_ACTIVE ? sum->active
                                                 : 0;
    return order->is_downwards ? -value : value;
}

static int compare_sums(const void *first, const void *second, void *context)
{
    const struct sum_order *order = context;
    const struct lod_sum *a = first, *b = second;
    int sign = order->is_downwards ? -1 : 1,
        numbers = compare_integers(sort_key(order, a), sort_key(order, b));
    if (numbers)
        return numbers;
    int kinds = a->kind == b->kind ? 0
                                   : strcmp(trace_kind(order->trace, a->kind)->about.name,
                                            trace_kind(order->trace, b->kind)->about.name);
    const char *x = order->names->text[a->name], *y = order->names->text[b->name];
    /* An empty name is NULL, which comes last either way. */
    int names = !*x - !*y ?: (order->column == BY_NAME && sign < 0 ? strcmp(y, x) : strcmp(x, y));
    return order->column == BY_NAME ? names ?: kinds
                                    : (order->column == BY_KIND ? sign : 1) * kinds ?: names;
}

/** Adds the sum unless `limit` others are known to come before it. */
static void offer_sum(GArray *kept, struct lod_sum *last, const struct lod_sum *sum, size_t limit,
                      struct sum_order *order)
{
    if (last->kind == EVERY || compare_sums(sum, last, order) < 0)
        g_array_append_vals(kept, sum, 1);
    if (kept->len / 2 > limit) {
        g_array_sort_with_data(kept, compare_sums, order);
        *last = g_array_index(g_array_set_size(kept, limit), struct lod_sum, limit - 1);
    }
}

GArray *leading_sums(struct run *run, const struct lod_names *names, bool by_kind, bool by_name,
                     struct table *table)
{
    static const char *const columns[] = {"count", "total", "active", "kind"};
    const GArray *sums = timeline_sums(run->timeline, run->selection);
    const char *text = run->query->order ?: run->query->report->table->order;
    struct sum_order order = {run->trace, names, .is_downwards = *text == '-'};
    while (order.column < BY_NAME &&
           !g_str_has_prefix(text + order.is_downwards, columns[order.column]))
        order.column++;
    g_autofree const struct lod_sum **groups = g_new(const struct lod_sum *, sums->len);
    g_autofree int64_t *keys = g_new(int64_t, sums->len);
    size_t count = 0,
           limit = run->result->rank == NO_VALUE ? run->query->limit ?: SIZE_MAX : SIZE_MAX;
    for (size_t i = 0; i < sums->len; i++) {
        const struct lod_sum *sum = groups[count] = &g_array_index(sums, struct lod_sum, i);
        keys[count] = sort_key(&order, sum);
        count += (sum->kind != EVERY) == by_kind && (sum->name != EVERY) == by_name;
    }
    int64_t last_key = count > limit ? select_rank(keys, count, limit) : INT64_MAX;
    GArray *kept = g_array_new(FALSE, FALSE, sizeof(struct lod_sum));
    struct lod_sum last = {EVERY};
    for (size_t i = 0; i < count; i++) {
        if (sort_key(&order, groups[i]) > last_key)
            table->left_out++;
        else
            offer_sum(kept, &last, groups[i], by_name ? limit : SIZE_MAX, &order);
    }
    table->unmade = count - table->left_out - kept->len;
    return kept;
}
