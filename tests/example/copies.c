/* Time in copies on each GPU. */
#include "reports/report.h"

static const struct table_spec copy_table = {
    .title = "Copies",
    .columns = (const struct column[]){{"gpu", COLUMN_ID},
                                       {"total_ns", COLUMN_DURATION, NULL, FOLD_SUM},
                                       {"largest_bytes", COLUMN_BYTES, NULL, FOLD_MAX},
                                       {0}},
    .flags = TABLE_GROUPED,
    .order = "gpu"};

static void declare_copies(struct needs *needs, const struct query *query G_GNUC_UNUSED)
{
    need_selected(needs, BIT(KIND_MEMCPY), SELECT_STRICT, BIT(ATTR_BYTES));
}

static bool run_copies(struct run *run, GError **error)
{
    if (!run_require(run, BIT(KIND_MEMCPY), error))
        return false;
    const struct selected *copies = select_spans(run->selection, KIND_MEMCPY, SELECT_STRICT);
    struct table *table = run_table(run);
    int64_t duration;
    for (size_t row = 0; row < copies->count; row++)
        if (selected_take(copies, row, &duration))
            TABLE_ADD(table, integer_cell(span_track(run->trace, copies->spans, row)->gpu),
                      integer_cell(duration),
                      integer_cell(copies->spans->attribute[ATTR_BYTES][row]));
    return true;
}

const struct report copy_reports[] = {
    {"copies", "Time in copies, and the largest, by GPU", declare_copies, run_copies, &copy_table},
    {0},
};
