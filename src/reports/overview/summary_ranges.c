#include "reports/overview/summary.h"

#include "analysis/name_totals.h"
#include "analysis/ranges/owned_time.h"
#include "model/ranges.h"
#include "reports/ranges/notes.h"

#include <string.h>

/* Up to this many numbers, as in "phase 1" to "phase 3", are more likely names than a count. */
enum { FEW_NUMBERS = 10 };

static void add_range(struct run *run, struct table *table, const struct name_total *sum,
                      uint32_t name)
{
    TABLE_ADD(table, integer_cell(sum->count), integer_cell(sum->total),
              string_cell(run, range_title(run->trace, name, sum->domain)));
}

/** The string of the name without its running number. */
static uint32_t stem_of(struct trace *trace, uint32_t name)
{
    g_autofree char *folded = fold_name(trace_text(trace, name));
    return strcmp(folded, trace_text(trace, name)) == 0 ? name
                                                        : strings_add(trace->strings, folded);
}

bool summarise_ranges(struct run *run)
{
    g_autoptr(GArray) totals = total_by_name(run->selection, KIND_NVTX);
    const struct name_total *sums = (const struct name_total *)totals->data;
    struct table *plain = summary_add_table(run, SUMMARY_RANGES, TOP_ROWS),
                 *folded = summary_add_table(run, SUMMARY_FOLDED_RANGES, TOP_ROWS);
    g_autofree uint32_t *stems = g_new(uint32_t, totals->len);
    local(keys) numbers = {1, sizeof(size_t)}; /* by stem */
    size_t numbered = 0, most = 0;
    for (size_t i = 0; i < totals->len; i++) {
        add_range(run, plain, &sums[i], sums[i].name);
        if ((stems[i] = stem_of(run->trace, sums[i].name)) == sums[i].name)
            continue;
        size_t count = ++*(size_t *)keys_at(&numbers, KEY(stems[i]));
        most = MAX(most, count);
        numbered++;
    }
    bool are_most_numbered = numbered > FEW_NUMBERS && numbered > totals->len / 2;
    /* One file of many cannot tell whether the others fold, and the table must cover them all. */
    if (!are_most_numbered && most <= FEW_NUMBERS && run->result->rank == NO_VALUE)
        return false;
    plain->spec.flags |= TABLE_REPLACED;
    for (size_t i = 0; i < totals->len; i++) {
        /* A lone "Epoch 2" keeps its number, but not "aten::mm, op_id = 7". */
        size_t count = *(size_t *)keys_at(&numbers, KEY(stems[i]));
        bool folds =
            count > FEW_NUMBERS ||
            (are_most_numbered && (count > 1 || strchr(trace_text(run->trace, sums[i].name), ',')));
        add_range(run, folded, &sums[i], folds ? stems[i] : sums[i].name);
    }
    return are_most_numbered;
}

void summarise_range_work(struct run *run)
{
    struct indirect_time indirect = {0};
    g_autoptr(GArray) owned = owned_time_by_title(run->selection, true, &indirect);
    struct table *table = summary_add_table(run, SUMMARY_RANGE_WORK, TOP_ROWS);
    for (size_t i = 0; i < owned->len; i++) {
        const struct owned_time *own = &g_array_index(owned, struct owned_time, i);
        TABLE_ADD(table, integer_cell(own->ns), string_cell(run, own->title));
    }
    summary_show(run, table, summary_rows_from(table, "gpu_ns", summary_share(run, 5)), TOP_ROWS);
    note_indirect_time(run->result, &indirect);
}
