#include "import/nsys/stacks.h"

#include "import/nsys/record_reader.h"
#include "import/nsys/span_tables.h"
#include "import/nsys/stack_reader.h"

bool import_stacks(struct importer *importer, enum stack_set set, GError **error)
{
    if (!claim_part(importer, PART_STACKS + set))
        return true;
    owned(stack_reader) reader = stack_reader_create(importer, set);
    return !reader ||
           (source_scan(importer->source, (struct scan *[]){stack_reader_scan(reader)}, 1, error) &&
            stack_reader_finish(reader, error));
}

bool import_call_stacks(struct importer *importer, GError **error)
{
    enum { CLASS, PID, CORRELATION, STACK };
    static const struct record_table table = {
        "CUPTI_ACTIVITY_KIND_RUNTIME",
        {{"eventClass"}, {"globalTid", FIELD_PID}, {"correlationId"}, {"callchainId"}}};
    local(records) rows = {0};
    const struct spans *calls = trace_kind(importer->trace, KIND_API);
    const struct stacks *known = &importer->trace->stacks[STACKS_CUDA];
    if (!import_stacks(importer, STACKS_CUDA, error))
        return false;
    if (!known->count)
        return true;
    if (!read_records(importer, &table, &rows, error))
        return false;
    /* In 2022.2 the calls number their stacks from 0 but the table from 1, which a plain join gets
     * wrong. */
    int64_t lowest = INT64_MAX;
    for (size_t row = 0; row < rows.count; row++)
        if (rows.field[CLASS][row] == CLASS_CALL_STACK && rows.field[STACK][row] != NO_VALUE)
            lowest = MIN(lowest, rows.field[STACK][row]);
    bool is_off_by_one = lowest == 0 && known->id[0] == 1;
    local(keys) stacks = {2, sizeof(int64_t)};
    for (size_t row = 0; row < rows.count; row++)
        if (rows.field[CLASS][row] == CLASS_CALL_STACK)
            *(int64_t *)keys_at(&stacks, KEY(rows.field[PID][row], rows.field[CORRELATION][row])) =
                add_saturating(rows.field[STACK][row],
                               is_off_by_one && rows.field[STACK][row] >= 0);
    for (size_t row = 0; row < calls->count; row++) {
        const int64_t *stack =
            keys_lookup(&stacks, KEY(span_track(importer->trace, calls, row)->pid,
                                     calls->attribute[ATTR_CORRELATION][row]));
        if (stack)
            build_attribute(importer->trace, KIND_API, row, ATTR_STACK, *stack);
    }
    return true;
}
