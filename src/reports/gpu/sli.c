/* Peer-to-peer transfers between the GPUs of an SLI system. */
#include "reports/report.h"

#include "base/units.h"

static const enum attribute shown[] = {ATTR_BYTES, ATTR_SOURCE_GPU, ATTR_DESTINATION_GPU,
                                       ATTR_FRAME, ATTR_SKIPPED};

static void declare_transfers(struct needs *needs, const struct query *query G_GNUC_UNUSED)
{
    for (size_t i = 0; i < G_N_ELEMENTS(shown); i++)
        need_selected(needs, BIT(KIND_SLI), SELECT_LENIENT, BIT(shown[i]));
}

static bool run_transfers(struct run *run, GError **error)
{
    const char *least_text = query_argument(run->query, "min");
    int64_t least = NO_VALUE;
    if ((least_text && !parse_size(least_text, &least, error)) ||
        !run_require(run, BIT(KIND_SLI), error))
        return false;
    const struct selected *selected = select_spans(run->selection, KIND_SLI, SELECT_LENIENT);
    struct table *table = run_table(run);
    for (size_t row = 0; row < selected->count; row++) {
        if (!selected_has(selected, row) || selected->spans->attribute[ATTR_BYTES][row] < least)
            continue;
        struct interval time = selected_shown(selected, row);
        struct cell cells[8] = {
            integer_cell(time.start),
            integer_cell(time.end), [7] = string_cell(run, selected->name[row])};
        for (size_t i = 0; i < G_N_ELEMENTS(shown); i++)
            cells[2 + i] = integer_cell(selected->spans->attribute[shown[i]][row]);
        table_add(table, cells);
    }
    return true;
}

static const struct table_spec transfer_table = {
    NULL,
    "SLI peer-to-peer transfers",
    NULL,
    (const struct column[]){{"start_ns", COLUMN_TIME},
                            {"end_ns", COLUMN_TIME},
                            {"size_bytes", COLUMN_BYTES, "Of the resource"},
                            {"src_gpu", COLUMN_ID, "As the driver numbers it"},
                            {"dst_gpu", COLUMN_ID},
                            {"frame", COLUMN_ID},
                            {"skipped", COLUMN_ID},
                            {"name", COLUMN_TEXT},
                            {0}},
    TABLE_RANKED,
    "-size_bytes"};

const struct report sli_reports[] = {
    {"sli_p2p", "SLI peer-to-peer transfers by size", declare_transfers, run_transfers,
     &transfer_table, NULL, "min=SIZE"},
    {0},
};
