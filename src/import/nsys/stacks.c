#include "import/nsys/stacks.h"

#include "import/nsys/span_tables.h"

enum { ID, DEPTH, SYMBOL, MODULE };

#define FRAME_FIELDS                                      \
    {                                                     \
        {"id"}, {"stackDepth"}, {"symbol", FIELD_STRING}, \
        {                                                 \
            "module", FIELD_STRING                        \
        }                                                 \
    }

const struct record_table stack_tables[STACK_SETS] = {
    [STACKS_SAMPLED] = {"SAMPLING_CALLCHAINS", FRAME_FIELDS},
    [STACKS_OSRT] = {"OSRT_CALLCHAINS", FRAME_FIELDS},
    [STACKS_CUDA] = {"CUDA_CALLCHAINS", FRAME_FIELDS},
    [STACKS_SYSCALL] = {"SYSCALL_CALLCHAINS", FRAME_FIELDS},
};

bool import_stacks(struct importer *importer, enum stack_set set, GError **error)
{
    if (!claim_part(importer, PART_STACKS + set))
        return true;
    local(records) rows = {0};
    if (!read_records(importer, &stack_tables[set], &rows, error))
        return false;
    /* sort_rows() takes its second key in descending order. */
    for (size_t row = 0; row < rows.count; row++)
        rows.field[DEPTH][row] = ~rows.field[DEPTH][row];
    g_autofree uint32_t *order = sorted_rows(rows.count, rows.field[ID], rows.field[DEPTH]);

    build_stacks(importer->trace, set, rows.count);
    for (size_t i = 0; i < rows.count; i++) {
        uint32_t row = order[i];
        if (!build_stack_frame(importer->trace, set, rows.field[ID][row], rows.field[SYMBOL][row],
                               rows.field[MODULE][row]))
            return fail(error, ERROR_INPUT,
                        "table %s has a stack deeper than the limit of %d frames",
                        stack_tables[set].table, MAX_STACK_DEPTH);
    }
    return true;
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
