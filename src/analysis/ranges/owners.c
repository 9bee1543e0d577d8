#include "analysis/ranges/owners.h"

#include "select/selected.h"

void find_owners(const struct trace *trace, struct nesting *ranges,
                 const struct work_origin *origins, size_t count, GArray *owners)
{
    g_array_set_size(owners, 0);
    for (const struct work_origin *origin = origins; origin < origins + count; origin++) {
        size_t first = owners->len;
        for (uint32_t position = nesting_innermost(ranges, origin->pid, origin->tid, origin->time);
             position != NO_ROW;
             position = nesting_next_outer(ranges, trace, position, origin->time))
            g_array_append_vals(owners, &(struct owner){position, origin->link}, 1);
        struct owner *items = (struct owner *)owners->data;
        for (size_t last = owners->len; first + 1 < last; first++, last--) {
            struct owner inner = items[first];
            items[first] = items[last - 1];
            items[last - 1] = inner;
        }
    }
}

void drop_repeated_owners(const struct nesting *ranges, const uint32_t *names, GArray *owners)
{
    const struct owner *items = (const struct owner *)owners->data;
    size_t launched = 0, common = 0;
    while (launched < owners->len && items[launched].link != LINK_CAPTURE)
        launched++;
    while (common < launched && launched + common < owners->len &&
           names[ranges->row[items[common].position]] ==
               names[ranges->row[items[launched + common].position]])
        common++;
    if (common)
        g_array_remove_range(owners, launched, common);
}

static bool is_in_range(struct nesting *ranges, const struct work_origin *origin)
{
    return nesting_innermost(ranges, origin->pid, origin->tid, origin->time) != NO_ROW;
}

struct attribution_holes find_attribution_holes(struct selection *selection, uint64_t kinds,
                                                enum select_rule rule)
{
    struct trace *trace = selection->trace;
    const struct origins *origins = origins_of(selection, rule == SELECT_TRACKS);
    struct nesting *pushed = nesting_of(trace, KIND_NVTX, BIT(STYLE_PUSH_POP)),
                   *started = nesting_of(trace, KIND_NVTX, BIT(STYLE_START_END)),
                   *crossing = nesting_of(trace, KIND_NVTX, BIT(STYLE_ACROSS_THREADS));
    struct attribution_holes holes = {0};
    if (!origins->waiters.count && !origins->creations[KIND_KERNEL] && !crossing->count)
        return holes;
    for (uint32_t kind = 0; kind < GPU_KINDS; kind++) {
        const struct selected *work =
            has_kind(kinds, kind) ? select_spans(selection, kind, rule) : NULL;
        for (uint32_t row = 0; work && row < work->count; row++) {
            struct work_origin found[MAX_ORIGINS];
            size_t count = selected_has(work, row)
                               ? work_origins(origins, (struct work){kind, row}, found)
                               : 0;
            for (const struct work_origin *origin = found; origin < found + count; origin++) {
                if (rule == SELECT_TRACKS && !selection_has_moment(selection, origin->time.start))
                    continue;
                holes.of_crossing_ranges |= is_in_range(crossing, origin);
                if (origin->link != LINK_LAUNCH &&
                    (is_in_range(pushed, origin) || is_in_range(started, origin)))
                    *(origin->link == LINK_WAIT ? &holes.of_waits : &holes.of_captures) = true;
            }
        }
    }
    return holes;
}
