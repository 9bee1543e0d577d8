/* NVIDIA's list of every kernel, copy and memset. */
#include "reports/report.h"

#include "model/order.h"
#include "reports/nsys/common.h"

#include <inttypes.h>

#define OPERATION_KINDS (BIT(KIND_KERNEL) | BIT(KIND_MEMCPY) | BIT(KIND_MEMSET))

static struct cell attribute_cell(const struct spans *spans, enum attribute attribute, size_t row)
{
    return integer_cell(spans->attribute[attribute][row]);
}

static const char *device_label(struct run *run, struct keys *labels, int64_t gpu)
{
    const char **label = keys_at(labels, &gpu),
               *name = *label ? NULL : trace_gpu_name(run->trace, gpu);
    if (name) {
        g_autofree char *text = g_strdup_printf("%s (%" PRId64 ")", *name ? name : "GPU", gpu);
        *label = result_keep(run->result, text);
    }
    return *label;
}

static bool add_operation(struct run *run, struct table *table, const struct selected *selected,
                          size_t row, uint32_t name, const char *device)
{
    const struct spans *spans = selected->spans;
    const struct track *track = span_track(run->trace, spans, row);
    struct interval time = selected_shown(selected, row);
    struct cell cells[21] = {integer_cell(time.start), integer_cell(interval_length(time)),
                             attribute_cell(spans, ATTR_CORRELATION, row)};
    if (spans->kind == KIND_KERNEL) {
        for (int attribute = ATTR_GRID_X; attribute <= ATTR_DYNAMIC_SHARED; attribute++)
            cells[3 + attribute - ATTR_GRID_X] = attribute_cell(spans, attribute, row);
    } else if ((cells[12] = attribute_cell(spans, ATTR_BYTES, row)).type != CELL_NULL) {
        cells[13] = real_cell(cell_number(cells[12]) * 1e9 /
                              (double)interval_length(span_interval(spans, row)));
        cells[14] = text_cell(memory_kind_name(spans->attribute[ATTR_SOURCE_MEMORY][row]));
        cells[15] = text_cell(memory_kind_name(spans->attribute[ATTR_DESTINATION_MEMORY][row]));
    }
    int64_t green = spans->attribute[ATTR_GREEN_CONTEXT][row];
    cells[16] = text_cell(device);
    cells[17] = integer_cell(track->context);
    cells[18] = integer_cell(green ? green : NO_VALUE);
    cells[19] = integer_cell(track->stream);
    cells[20] = string_cell(run, name);
    return table_add(table, cells);
}

static void declare_gpu_trace(struct needs *needs, const struct query *query)
{
    need_selected(needs, OPERATION_KINDS, SELECT_STRICT,
                  BIT(ATTR_CORRELATION) | BIT(ATTR_GREEN_CONTEXT));
    need_selected(needs, BIT(KIND_KERNEL), SELECT_STRICT,
                  BIT(ATTR_DYNAMIC_SHARED + 1) - BIT(ATTR_GRID_X));
    need_selected(needs, BIT(KIND_MEMCPY) | BIT(KIND_MEMSET), SELECT_STRICT,
                  BIT(ATTR_BYTES) | BIT(ATTR_SOURCE_MEMORY) | BIT(ATTR_DESTINATION_MEMORY));
    need_work_names(needs, query);
    needs->counted |= BIT(KIND_GRAPH);
    need_part(needs, PART_GPUS);
}

static bool run_gpu_trace(struct run *run, GError **error)
{
    note_whole_graphs(run);
    if (!run_require(run, OPERATION_KINDS, error))
        return false;
    const struct selected *selected[KIND_GRAPH];
    const uint32_t *names[KIND_GRAPH];
    for (size_t kind = 0; kind < KIND_GRAPH; kind++) {
        selected[kind] = select_spans(run->selection, kind, SELECT_STRICT);
        names[kind] = work_names(run, selected[kind]);
    }
    struct merged_walk walk;
    merged_walk_init(&walk, run->trace, OPERATION_KINDS);
    struct table *table = run_table(run);
    local(keys) labels = {1, sizeof(char *)};
    const struct spans *spans;
    for (uint32_t row = 0; (spans = merged_walk_next(&walk, &row));)
        if (selected_has(selected[spans->kind], row) &&
            !add_operation(run, table, selected[spans->kind], row, names[spans->kind][row],
                           device_label(run, &labels, span_track(run->trace, spans, row)->gpu)))
            break;
    return true;
}

static const struct table_spec gpu_trace_table = {
    NULL, "CUDA kernels, copies and memsets, one by one", NULL,
    (const struct column[]){{"Start", COLUMN_TIME},
                            {"Duration", COLUMN_DURATION},
                            {"CorrId", COLUMN_ID, "Shared with its launch"},
                            {"GrdX", COLUMN_COUNT, "Blocks in the grid"},
                            {"GrdY", COLUMN_COUNT},
                            {"GrdZ", COLUMN_COUNT},
                            {"BlkX", COLUMN_COUNT, "Threads in a block"},
                            {"BlkY", COLUMN_COUNT},
                            {"BlkZ", COLUMN_COUNT},
                            {"Reg/Trd", COLUMN_COUNT, "Registers per thread"},
                            {"StcSMem", COLUMN_BYTES, "Static shared memory"},
                            {"DymSMem", COLUMN_BYTES, "Dynamic shared memory"},
                            {"Bytes", COLUMN_BYTES, "Of a copy or memset"},
                            {"Throughput", COLUMN_RATE, "Over its whole duration"},
                            {"SrcMemKd", COLUMN_TEXT, "The memory copied from, or set"},
                            {"DstMemKd", COLUMN_TEXT, "The memory copied to"},
                            {"Device", COLUMN_TEXT, "The GPU's name and number"},
                            {"Ctx", COLUMN_ID, "Context"},
                            {"GreenCtx", COLUMN_ID, "Green context"},
                            {"Strm", COLUMN_ID, "Stream"},
                            {"Name", COLUMN_TEXT},
                            {0}},
    TABLE_STREAMED | TABLE_NVIDIA};

const struct report gpu_trace_reports[] = {
    {"cuda_gpu_trace", "Every kernel, copy and memset", declare_gpu_trace, run_gpu_trace,
     &gpu_trace_table, NULL, KERNEL_ARGUMENTS, "gputrace"},
    {0},
};
