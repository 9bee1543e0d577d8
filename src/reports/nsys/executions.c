/* NVIDIA's reports on single GPU operations and their launches. */
#include "reports/families.h"

#include "base/units.h"
#include "model/launches.h"
#include "model/order.h"
#include "reports/nsys/common.h"

#include <inttypes.h>

#define OPERATION_KINDS (BIT(KIND_KERNEL) | BIT(KIND_MEMCPY) | BIT(KIND_MEMSET))

static struct cell attribute_cell(const struct spans *spans, enum attribute attribute, size_t row)
{
    return spans->attribute[attribute] ? integer_cell(spans->attribute[attribute][row]) : NULL_CELL;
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

static bool run_gpu_trace(struct run *run, GError **error)
{
    selection_want(run->selection, OPERATION_KINDS,
                   BIT(ATTR_CORRELATION) | BIT(ATTR_GREEN_CONTEXT));
    selection_want(run->selection, BIT(KIND_KERNEL),
                   BIT(ATTR_DYNAMIC_SHARED + 1) - BIT(ATTR_GRID_X));
    selection_want(run->selection, BIT(KIND_MEMCPY) | BIT(KIND_MEMSET),
                   BIT(ATTR_BYTES) | BIT(ATTR_SOURCE_MEMORY) | BIT(ATTR_DESTINATION_MEMORY));
    work_names_want(run);
    note_whole_graphs(run);
    if (!run_require(run, OPERATION_KINDS, error))
        return false;
    const struct selected *selected[KIND_GRAPH];
    const uint32_t *names[KIND_GRAPH];
    for (size_t kind = 0; kind < KIND_GRAPH; kind++) {
        selected[kind] = select_spans(run->selection, kind, 0, SELECT_STRICT);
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

/** A selected kernel with its launch. Neither is cut: the phases would not add up. */
struct execution {
    uint32_t kernel, name, call_name;
    struct interval call, queue, run;
    int64_t total;
    int64_t pid, tid, ordinal;
};

static bool require_executions(struct run *run, uint64_t attributes, GError **error)
{
    launches_want(run->trace, BIT(KIND_KERNEL));
    selection_want(run->selection, BIT(KIND_KERNEL), attributes);
    work_names_want(run);
    return run_require(run, BIT(KIND_KERNEL), error) && run_require(run, BIT(KIND_API), error);
}

/** Calls `visit` in the order of the launches, until it returns false. */
static void visit_executions(struct run *run,
                             bool (*visit)(struct run *, void *, const struct execution *),
                             void *context)
{
    const uint32_t *launches = launches_of(run->trace, KIND_KERNEL);
    const struct selected *selected = select_spans(run->selection, KIND_KERNEL, 0, SELECT_LENIENT);
    const struct spans *kernels = selected->spans, *calls = trace_kind(run->trace, KIND_API);
    const uint32_t *names = work_names(run, selected),
                   *order = order_by_start(run->trace, KIND_KERNEL);
    g_autofree uint32_t *rows = g_new(uint32_t, selected->count + 1);
    g_autofree int64_t *launched_at = g_new(int64_t, selected->count + 1);
    size_t count = 0, unattributed = 0;
    for (size_t i = 0; i < selected->count; i++) {
        uint32_t row = row_at(order, i);
        if (!selected_has(selected, row))
            continue;
        unattributed += launches[row] == NO_ROW;
        if (launches[row] != NO_ROW &&
            selection_has_thread(run->selection, NO_VALUE,
                                 span_track(run->trace, calls, launches[row])->tid))
            launched_at[rows[count++] = row] = calls->start[launches[row]];
    }
    if (unattributed)
        result_note(run->result,
                    "left out %s unattributed kernel(s), whose launch is not in the file",
                    readable_count((int64_t)unattributed).text);
    sort_rows(rows, count, launched_at, NULL);

    for (size_t i = 0; i < count; i++) {
        uint32_t row = rows[i], call = launches[row];
        const struct track *thread = span_track(run->trace, calls, call);
        struct execution execution = {row,
                                      names[row],
                                      calls->name[call],
                                      span_interval(calls, call),
                                      {calls->end[call], kernels->start[row]},
                                      span_interval(kernels, row),
                                      MAX(calls->end[call], kernels->end[row]) - calls->start[call],
                                      thread->pid,
                                      thread->tid,
                                      span_track(run->trace, kernels, row)->ordinal};
        if (!visit(run, context, &execution))
            break;
    }
}

static bool add_execution(struct run *run, void *table, const struct execution *execution)
{
    const struct spans *kernels = trace_kind(run->trace, KIND_KERNEL);
    int64_t queued = interval_length(execution->queue);
    return TABLE_ADD(table, integer_cell(execution->call.start),
                     integer_cell(interval_length(execution->call)),
                     integer_cell(queued ? execution->queue.start : NO_VALUE),
                     integer_cell(queued ? queued : NO_VALUE), integer_cell(execution->run.start),
                     integer_cell(interval_length(execution->run)), integer_cell(execution->total),
                     integer_cell(execution->pid), integer_cell(execution->tid),
                     integer_cell(execution->ordinal), string_cell(run, execution->call_name),
                     text_cell(dimensions(kernels, execution->kernel, ATTR_GRID_X).text),
                     text_cell(dimensions(kernels, execution->kernel, ATTR_BLOCK_X).text),
                     string_cell(run, execution->name));
}

static bool run_execution_trace(struct run *run, GError **error)
{
    if (!require_executions(run, GEOMETRY_BITS, error))
        return false;
    visit_executions(run, add_execution, run_table(run));
    return true;
}

struct phases {
    struct distribution total, call, queue, run;
};

static bool tally_execution(struct run *run G_GNUC_UNUSED, void *groups,
                            const struct execution *execution)
{
    struct phases *phases = keys_at(groups, KEY(execution->pid, execution->tid, execution->ordinal,
                                                execution->call_name, execution->name));
    distribution_add(&phases->total, MAX(execution->total, 0));
    distribution_add(&phases->call, interval_length(execution->call));
    if (interval_length(execution->queue))
        distribution_add(&phases->queue, interval_length(execution->queue));
    distribution_add(&phases->run, interval_length(execution->run));
    return true;
}

static bool run_execution_sum(struct run *run, GError **error)
{
    local(keys) groups = {5, sizeof(struct phases)};
    if (!require_executions(run, 0, error))
        return false;
    visit_executions(run, tally_execution, &groups);
    struct table *table = run_table(run);
    for (uint32_t i = 0; i < groups.count; i++) {
        const int64_t *key = keys_key(&groups, i);
        struct phases *phases = keys_value(&groups, i);
        TABLE_ADD(table, distribution_cell(&phases->total), distribution_cell(&phases->call),
                  distribution_cell(&phases->queue), distribution_cell(&phases->run),
                  integer_cell(key[0]), integer_cell(key[1]), integer_cell(key[2]),
                  string_cell(run, key[3]), string_cell(run, key[4]));
    }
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

#define LAUNCHER                                                    \
    {"PID", COLUMN_ID}, {"TID", COLUMN_ID, "The launching thread"}, \
    {                                                               \
        "DevId", COLUMN_ID, "The CUDA ordinal"                      \
    }

static const struct table_spec execution_trace_table = {
    NULL, "Kernel launches, one by one", NULL,
    (const struct column[]){
        {"API Start", COLUMN_TIME},
        {"API Dur", COLUMN_DURATION},
        {"Queue Start", COLUMN_TIME, "Empty if the kernel began before the call returned"},
        {"Queue Dur", COLUMN_DURATION},
        {"Kernel Start", COLUMN_TIME},
        {"Kernel Dur", COLUMN_DURATION},
        {"Total Dur", COLUMN_DURATION, "From the call's start to the later of the two ends"},
        LAUNCHER,
        {"API Function", COLUMN_TEXT},
        {"GridXYZ", COLUMN_TEXT},
        {"BlockXYZ", COLUMN_TEXT},
        {"Kernel Name", COLUMN_TEXT},
        {0}},
    TABLE_STREAMED | TABLE_NVIDIA};

static const struct table_spec execution_sum_table = {
    NULL,
    "Kernel launches",
    "T is the total, A the API call, Q the wait in the queue and K the kernel.",
    (const struct column[]){
        VALUES("total"),
        VALUES("call"),
        VALUES("queue"),
        VALUES("run"),
        {"sum", COLUMN_DURATION, NULL, FOLD_TOTAL, "total", .flags = HIDDEN},
        LAUNCHER,
        {"Count", COLUMN_COUNT, "Kernels", FOLD_COUNT, "total"},
        {"QCount", COLUMN_COUNT, "Those that waited in the queue", FOLD_COUNT, "queue"},
        SPREAD("T", COLUMN_DURATION, "total"),
        SPREAD("A", COLUMN_DURATION, "call"),
        SPREAD("Q", COLUMN_DURATION, "queue"),
        SPREAD("K", COLUMN_DURATION, "run"),
        {"API Name", COLUMN_TEXT},
        {"Kernel Name", COLUMN_TEXT},
        {0}},
    TABLE_GROUPED | TABLE_NVIDIA,
    "-sum"};

const struct report cuda_trace_reports[] = {
    {"cuda_gpu_trace", "Every kernel, copy and memset", run_gpu_trace, &gpu_trace_table, NULL,
     KERNEL_ARGUMENTS, "gputrace", .reach = REACH_WINDOW},
    {"cuda_kern_exec_sum", "Launch, queue and run times by kernel", run_execution_sum,
     &execution_sum_table, NULL, KERNEL_ARGUMENTS, "kernexecsum", .reach = REACH_LAUNCHES},
    {"cuda_kern_exec_trace", "Launch, queue and run time of every kernel", run_execution_trace,
     &execution_trace_table, NULL, KERNEL_ARGUMENTS, "kernexectrace", .reach = REACH_LAUNCHES},
    {0},
};
