#include "reports/diff/pair_tables.h"

#include "analysis/kernel/figures.h"
#include "base/kernel_names.h"
#include "reports/diff/profiled.h"

#include <math.h>

enum { BRIEF_PAIRS = 3, BRIEF_STALL_PCT = 10, MOST_FACTOR = 10000 };

static const struct table_spec pair_table = {
    "pairs", "Paired kernels", "Each is its launch with the median duration.",
    (const struct column[]){
        {"pair", COLUMN_ID},
        {"change_pct", COLUMN_PERCENT, .flags = SIGNED},
        {"before_ns", COLUMN_DURATION},
        {"after_ns", COLUMN_DURATION},
        {"before_bound", COLUMN_TEXT, .flags = OPTIONAL},
        {"after_bound", COLUMN_TEXT, .flags = OPTIONAL},
        {"paired_by", COLUMN_TEXT, "name, template, elimination or --pair", .flags = MACHINES_ONLY},
        {"before_result", COLUMN_ID, .flags = MACHINES_ONLY},
        {"after_result", COLUMN_ID, .flags = MACHINES_ONLY},
        {"before_name", COLUMN_TEXT, "Empty if it is the same", .flags = KERNEL_NAME | OPTIONAL},
        {"name", COLUMN_TEXT, .flags = KERNEL_NAME},
        {0}},
    TABLE_QUIET};

static const struct table_spec figure_table = {
    "figures", "Their figures", "The change is a share of before, also for percentages.",
    (const struct column[]){{"pair", COLUMN_ID},
                            {"label", COLUMN_TEXT},
                            {"was", COLUMN_TEXT, "Rounded, with its unit"},
                            {"is", COLUMN_TEXT},
                            {"change_pct", COLUMN_PERCENT, .flags = SIGNED},
                            {"figure", COLUMN_TEXT, "As a gate names it", .flags = MACHINES_ONLY},
                            {"unit", COLUMN_TEXT, .flags = MACHINES_ONLY},
                            {"before", COLUMN_REAL, .flags = MACHINES_ONLY},
                            {"after", COLUMN_REAL, .flags = MACHINES_ONLY},
                            {0}},
    TABLE_QUIET | TABLE_WHOLE};

/** Growth from next to nothing is no figure to read. */
static struct cell change_cell(double before, double after)
{
    return real_cell(before > 0 && after / before < MOST_FACTOR ? 100 * (after - before) / before
                                                                : NAN);
}

static struct cell cell_of(const struct profiled_kernel *kernel, const char *column)
{
    return table_get(kernel->table, kernel->first, column);
}

static void add_pair(struct table *table, const struct kernel_pair *pair, int64_t number)
{
    const struct profiled_kernel *before = pair->kernels[BEFORE], *after = pair->kernels[AFTER];
    const char *key = figures[FIGURE_DURATION].key;
    TABLE_ADD(table, integer_cell(number),
              change_cell(profiled_figure(before, key), profiled_figure(after, key)),
              cell_of(before, "value"), cell_of(after, "value"), cell_of(before, "bound"),
              cell_of(after, "bound"), text_cell(pair->reason), cell_of(before, "result"),
              cell_of(after, "result"),
              text_cell(g_str_equal(before->name, after->name) ? NULL : before->name),
              text_cell(after->name));
}

/** The figures of one side's kernel; of the second, only those that the first does not list. */
static void add_figures(struct table *table, const struct kernel_pair *pair, int64_t number,
                        size_t side, bool is_brief)
{
    const struct profiled_kernel *own = pair->kernels[side];
    for (size_t row = own->first + (side == AFTER ? FIGURES : 0); row < own->end; row++) {
        const char *key = table_get(own->table, row, "key").text;
        struct cell unit = table_get(own->table, row, "unit");
        double before = profiled_figure(pair->kernels[BEFORE], key),
               after = profiled_figure(pair->kernels[AFTER], key);
        if ((isnan(before) && isnan(after)) || (side == AFTER && !isnan(before)) ||
            (is_brief && g_str_has_prefix(key, STALL_KEY) && fmax(before, after) < BRIEF_STALL_PCT))
            continue;
        const char *units = unit.type == CELL_TEXT ? unit.text : "";
        g_autofree char *was = isnan(before) ? NULL : shown_value(before, units),
                        *is = isnan(after) ? NULL : shown_value(after, units);
        TABLE_ADD(table, integer_cell(number), table_get(own->table, row, "label"), text_cell(was),
                  text_cell(is), change_cell(before, after), text_cell(key), unit,
                  real_cell(before), real_cell(after));
    }
}

static void note_unpaired(struct result *result, const struct kernel_pairs *pairs, size_t side)
{
    for (size_t i = 0; i < pairs->kernels[side]->len; i++) {
        const struct profiled_kernel *kernel =
            &g_array_index(pairs->kernels[side], struct profiled_kernel, i);
        if (kernel->is_paired)
            continue;
        g_autofree char *name = short_kernel_name(kernel->name);
        result_note(result,
                    "%s: %zu of the %u kernels, such as %s, found no partner; --pair BEFORE=AFTER "
                    "names one",
                    side_names[side], count_unpaired(pairs, side), pairs->kernels[side]->len, name);
        return;
    }
}

void add_pair_tables(struct result *result, const struct kernel_pairs *pairs, bool is_brief)
{
    struct table *each = result_add_table(result, &pair_table),
                 *values = result_add_table(result, &figure_table);
    for (size_t i = 0; i < pairs->pairs->len; i++) {
        const struct kernel_pair *pair = &g_array_index(pairs->pairs, struct kernel_pair, i);
        add_pair(each, pair, (int64_t)i);
        for (size_t side = 0; (!is_brief || i < BRIEF_PAIRS) && side < SIDES; side++)
            add_figures(values, pair, (int64_t)i, side, is_brief);
    }
    for (size_t side = 0; side < SIDES; side++)
        note_unpaired(result, pairs, side);
}
