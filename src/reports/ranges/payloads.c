/* The values that ranges and marks carry. */
#include "reports/report.h"

#include "model/order.h"

static void declare_payloads(struct needs *needs, const struct query *query G_GNUC_UNUSED)
{
    need_selected(needs, BIT(KIND_NVTX), SELECT_STRICT, OTHER_ARGUMENTS);
}

static bool add_payload(struct run *run, struct table *table, const struct selected *ranges,
                        uint32_t row, const struct argument *argument)
{
    int64_t duration = 0;
    selected_take(ranges, row, &duration);
    struct interval time = selected_shown(ranges, row);
    const struct track *track = span_track(run->trace, ranges->spans, row);
    struct cell value = argument->type == ARGUMENT_TEXT   ? string_cell(run, argument->text)
                        : argument->type == ARGUMENT_REAL ? real_cell(argument->real)
                                                          : integer_cell(argument->integer);
    return TABLE_ADD(table, integer_cell(time.start), integer_cell(time.end),
                     integer_cell(duration), string_cell(run, ranges->name[row]),
                     string_cell(run, track->domain), integer_cell(track->pid),
                     integer_cell(track->tid), string_cell(run, argument->name), value);
}

static bool run_payloads(struct run *run, GError **error)
{
    if (!run_require(run, BIT(KIND_NVTX), error))
        return false;
    const struct selected *ranges = select_spans(run->selection, KIND_NVTX, SELECT_STRICT);
    const uint32_t *order = order_by_start(run->trace, KIND_NVTX);
    struct table *table = run_table(run);
    for (size_t i = 0; i < ranges->count; i++) {
        uint32_t row = row_at(order, i);
        size_t count;
        const struct argument *arguments = span_arguments(ranges->spans, row, &count);
        for (size_t j = 0; j < count && selected_has(ranges, row); j++)
            if (!add_payload(run, table, ranges, row, &arguments[j]))
                return true;
    }
    return true;
}

static const struct table_spec payload_table = {
    .title = "Payloads of NVTX ranges and marks",
    .columns =
        (const struct column[]){
            {"start_ns", COLUMN_TIME, "The start"},
            {"end_ns", COLUMN_TIME, "The end", .flags = MACHINES_ONLY},
            {"duration_ns", COLUMN_DURATION, "The time that counts in the window"},
            {"name", COLUMN_TEXT, "The range or mark"},
            {"domain", COLUMN_TEXT, "Its domain", .flags = OPTIONAL},
            {"pid", COLUMN_ID, "The process"},
            {"tid", COLUMN_ID, "The thread"},
            {"key", COLUMN_TEXT, "payload, category, or an argument's name"},
            {"value", COLUMN_ANY, "A number or a text"},
            {0}},
    .flags = TABLE_STREAMED};

const struct report payload_reports[] = {
    {"nvtx_payloads", "Every value that a range or a mark carries, by start", declare_payloads,
     run_payloads, &payload_table},
    {0},
};
