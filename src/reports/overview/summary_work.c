#include "reports/overview/summary.h"

#include "analysis/name_totals.h"

#include <string.h>

enum { TOP_WORK = 5, BRIEF_CLASSES = 6, BRIEF_COPIES = 4 };

struct copy_sum {
    int64_t count, total, bytes;
};

/** "Host-to-Device" for "[CUDA memcpy Host-to-Device]". */
static char *direction_of(const char *name)
{
    static const char start[] = "[CUDA memcpy ";
    return g_str_has_prefix(name, start) && g_str_has_suffix(name, "]")
               ? g_strndup(name + strlen(start), strlen(name) - strlen(start) - 1)
               : g_strdup(name);
}

/** Sums by GPU, name and both kinds of memory. A copy that the window cuts counts in proportion. */
static void total_copies(struct run *run, struct keys *groups)
{
    const struct selected *selected = select_spans(run->selection, KIND_MEMCPY, SELECT_LENIENT);
    const struct spans *copies = selected->spans;
    for (size_t row = 0; row < selected->count; row++) {
        int64_t duration, length = interval_length(span_interval(copies, row));
        if (!selected_take(selected, row, &duration))
            continue;
        struct copy_sum *sum =
            keys_at(groups, KEY(span_track(run->trace, copies, row)->gpu, copies->name[row],
                                copies->attribute[ATTR_SOURCE_MEMORY][row],
                                copies->attribute[ATTR_DESTINATION_MEMORY][row]));
        int64_t bytes = copies->attribute[ATTR_BYTES][row];
        sum->count = add_saturating(sum->count, span_operations(copies, row));
        sum->total = add_saturating(sum->total, duration);
        if (bytes < 0 || sum->bytes == NO_VALUE)
            sum->bytes = NO_VALUE;
        else
            sum->bytes = add_saturating(
                sum->bytes,
                duration < length ? (int64_t)((__int128_t)bytes * duration / length) : bytes);
    }
}

static void add_copies(struct run *run)
{
    local(keys) groups = {4, sizeof(struct copy_sum)};
    total_copies(run, &groups);
    struct table *table = summary_add_table(run, SUMMARY_COPIES, 0);
    for (uint32_t i = 0; i < groups.count; i++) {
        const int64_t *key = keys_key(&groups, i);
        const struct copy_sum *sum = keys_value(&groups, i);
        g_autofree char *direction = direction_of(trace_text(run->trace, key[1]));
        TABLE_ADD(table, integer_cell(key[0]), text_cell(direction),
                  text_cell(memory_kind_name(key[2])), text_cell(memory_kind_name(key[3])),
                  integer_cell(sum->count), integer_cell(sum->total), integer_cell(sum->bytes));
    }
    summary_show(run, table, summary_rows_from(table, "total_ns", summary_share(run, 1)),
                 BRIEF_COPIES);
}

void summarise_work(struct run *run, const struct classes *classes, bool shows_all_classes)
{
    struct table *kernels = summary_add_table(run, SUMMARY_KERNELS, TOP_WORK),
                 *work = summary_add_table(run, SUMMARY_GPU_WORK, TOP_WORK),
                 *by_class = summary_add_table(run, SUMMARY_CLASSES, 0);
    int64_t all = 0;
    for (size_t kind = 0; kind < GPU_KINDS; kind++) {
        g_autoptr(GArray) totals = total_by_name(run->selection, kind);
        for (size_t i = 0; i < totals->len; i++) {
            const struct name_total *sum = &g_array_index(totals, struct name_total, i);
            struct cell count = integer_cell(sum->count), total = integer_cell(sum->total),
                        name = string_cell(run, sum->name);
            if (kind == KIND_KERNEL)
                TABLE_ADD(kernels, count, total, name);
            TABLE_ADD(work, count, total, text_cell(builtin_kinds[kind].name), name);
            TABLE_ADD(by_class, count, total,
                      text_cell(class_of(classes, kind, trace_text(run->trace, sum->name))));
            all = add_saturating(all, sum->total);
        }
    }
    size_t leading = summary_rows_from(work, "total_ns", summary_share(run, 2));
    summary_show(run, work, MAX(leading, TOP_ROWS), TOP_WORK);
    if (!shows_all_classes) {
        /* Classes tell something only where they gather what the top rows leave scattered. */
        size_t large = summary_rows_from(by_class, "total_ns", all / 40);
        bool gathers = large > 1 && work->row_count > TOP_WORK &&
                       !summary_rows_from(work, "total_ns", all - all / 5);
        summary_show(run, by_class, gathers ? large : 0,
                     all >= summary_share(run, 10) ? BRIEF_CLASSES : TOP_ROWS);
    }
    add_copies(run);
}
