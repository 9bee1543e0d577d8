#include "analysis/name_totals.h"

#include "analysis/name_groups.h"
#include "base/parallel.h"

struct subtotal {
    int64_t count, total;
};

/** One kind's spans, of which each worker totals a share. */
struct totals {
    const struct trace *trace;
    const struct selected *selected;
    size_t strings; /* another thread may add more meanwhile */
    size_t shares;
    struct subtotal
        *plain[MAX_WORKERS]; /* by name, outside any domain: nearly all, and with no lookup */
    struct name_groups in_domains[MAX_WORKERS];
};

static void add_sum(struct subtotal *into, struct subtotal more)
{
    *into = (struct subtotal){into->count + more.count, add_saturating(into->total, more.total)};
}

static bool total_share(void *context, unsigned worker G_GNUC_UNUSED, size_t share,
                        GError **error G_GNUC_UNUSED)
{
    struct totals *totals = context;
    const struct selected selected = *totals->selected;
    struct name_groups groups = name_groups_init(totals->trace, sizeof(struct subtotal));
    struct subtotal *plain = g_new0(struct subtotal, totals->strings);
    const struct track *tracks = (const struct track *)totals->trace->tracks.tuples;
    size_t end = share_start(selected.count, share + 1, totals->shares);
    for (size_t row = share_start(selected.count, share, totals->shares); row < end; row++) {
        const struct track *track = &tracks[selected.spans->track[row]];
        int64_t duration;
        if (track->style != STYLE_MARK && selected_take(&selected, row, &duration))
            add_sum(track->domain ? name_group(&groups, selected.name[row], track->domain)
                                  : &plain[selected.name[row]],
                    (struct subtotal){1, duration});
    }
    totals->plain[share] = plain;
    totals->in_domains[share] = groups;
    return true;
}

GArray *total_by_name(struct selection *selection, size_t kind)
{
    struct totals totals = {selection->trace, select_spans(selection, kind, SELECT_LENIENT)};
    GArray *found = g_array_new(FALSE, FALSE, sizeof(struct name_total));
    if (!totals.selected->count)
        return found;
    totals.strings = strings_count(selection->trace->strings);
    totals.shares = parallel_shares(totals.selected->count);
    parallel_for(totals.shares, total_share, &totals, NULL);
    for (uint32_t name = 0; name < totals.strings; name++) {
        struct subtotal sum = {0};
        for (size_t share = 0; share < totals.shares; share++)
            add_sum(&sum, totals.plain[share][name]);
        if (sum.count)
            g_array_append_vals(found, &(struct name_total){name, 0, sum.count, sum.total}, 1);
    }
    local(keys) merged = {2, sizeof(struct subtotal)};
    for (size_t share = 0; share < totals.shares; share++) {
        const struct keys *groups = &totals.in_domains[share].keys;
        for (uint32_t i = 0; i < groups->count; i++)
            add_sum(keys_at(&merged, keys_key(groups, i)),
                    *(struct subtotal *)keys_value(groups, i));
        name_groups_deinit(&totals.in_domains[share]);
        g_free(totals.plain[share]);
    }
    for (uint32_t i = 0; i < merged.count; i++) {
        const int64_t *key = keys_key(&merged, i);
        const struct subtotal *sum = keys_value(&merged, i);
        g_array_append_vals(found, &(struct name_total){key[0], key[1], sum->count, sum->total}, 1);
    }
    return found;
}
