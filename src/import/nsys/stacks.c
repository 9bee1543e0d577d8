/* Call stacks, which the export stores one frame to a row. */
#include "base/memory.h"
#include "import/nsys/record_reader.h"
#include "import/nsys/span_tables.h"

enum { ID, DEPTH, SYMBOL, MODULE };

bool import_stacks(struct importer *importer, enum stack_set set, GError **error)
{
    static const char *const tables[STACK_SETS] = {"SAMPLING_CALLCHAINS", "OSRT_CALLCHAINS",
                                                   "CUDA_CALLCHAINS", "SYSCALL_CALLCHAINS"};
    struct record_table table = {
        tables[set], {{"id"}, {"stackDepth"}, {"symbol", FIELD_STRING}, {"module", FIELD_STRING}}};
    local(records) rows = {0};
    if (!read_records(importer, &table, &rows, error))
        return false;
    /* sort_rows() takes its second key in descending order. */
    for (size_t row = 0; row < rows.count; row++)
        rows.field[DEPTH][row] = ~rows.field[DEPTH][row];
    g_autofree uint32_t *order = sorted_rows(rows.count, rows.field[ID], rows.field[DEPTH]);

    local(stacks) stacks = {0, array_new(int64_t, rows.count), array_new(size_t, rows.count + 1),
                            array_new(uint32_t, rows.count)};
    for (size_t i = 0; i < rows.count; i++) {
        uint32_t row = order[i];
        if (i == 0 || rows.field[ID][row] != stacks.id[stacks.count - 1]) {
            stacks.id[stacks.count] = rows.field[ID][row];
            stacks.first[stacks.count++] = i;
        }
        if (i - stacks.first[stacks.count - 1] >= MAX_STACK_DEPTH)
            return fail(error, ERROR_INPUT,
                        "table %s has a stack deeper than the limit of %d frames", tables[set],
                        MAX_STACK_DEPTH);
        stacks.frames[i] = keys_add(&importer->trace->functions,
                                    KEY(rows.field[SYMBOL][row], rows.field[MODULE][row]));
    }
    stacks.first[stacks.count] = rows.count;
    importer->trace->stacks[set] = stacks;
    stacks = (struct stacks){0};
    return true;
}

bool import_call_stacks(struct importer *importer, struct spans *calls, GError **error)
{
    enum { CLASS, PID, CORRELATION, STACK };
    static const struct record_table table = {
        "CUPTI_ACTIVITY_KIND_RUNTIME",
        {{"eventClass"}, {"globalTid", FIELD_PID}, {"correlationId"}, {"callchainId"}}};
    local(records) rows = {0};
    if (!trace_stacks(importer->trace, STACKS_CUDA)->count)
        return true;
    if (!read_records(importer, &table, &rows, error))
        return false;
    /* In 2022.2 the calls number their stacks from 0 but the table from 1, which a plain join gets
     * wrong. */
    int64_t lowest = INT64_MAX;
    for (size_t row = 0; row < rows.count; row++)
        if (rows.field[CLASS][row] == CLASS_CALL_STACK && rows.field[STACK][row] != NO_VALUE)
            lowest = MIN(lowest, rows.field[STACK][row]);
    bool is_off_by_one = lowest == 0 && trace_stacks(importer->trace, STACKS_CUDA)->id[0] == 1;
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
            calls->attribute[ATTR_STACK][row] = *stack;
    }
    return true;
}
