/* NVIDIA's reports on kernels with their launches. */
#include "reports/report.h"

#include "base/units.h"
#include "model/launches.h"
#include "model/order.h"
#include "reports/nsys/common.h"

/** A selected kernel with its launch. Neither is cut: the phases would not add up. */
struct execution {
    uint32_t kernel, name, call_name;
    struct interval call, queue, run;
    int64_t total;
    int64_t pid, tid, ordinal;
};

static void declare_executions(struct needs *needs, const struct query *query)
{
    need_selected(needs, BIT(KIND_KERNEL), SELECT_LENIENT, 0);
    need_launches(needs, BIT(KIND_KERNEL));
    need_work_names(needs, query);
    needs->aspects |= ASPECT_TID;
}

static void declare_execution_trace(struct needs *needs, const struct query *query)
{
    declare_executions(needs, query);
    needs->attributes[KIND_KERNEL] |= GEOMETRY_BITS;
}

static bool require_executions(struct run *run, GError **error)
{
    return run_require(run, BIT(KIND_KERNEL), error) && run_require(run, BIT(KIND_API), error);
}

/** Calls `visit` in the order of the launches, until it returns false. */
static void visit_executions(struct run *run,
                             bool (*visit)(struct run *, void *, const struct execution *),
                             void *context)
{
    const uint32_t *launches = launches_of(run->trace, KIND_KERNEL);
    const struct selected *selected = select_spans(run->selection, KIND_KERNEL, SELECT_LENIENT);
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
    if (!require_executions(run, error))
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
    if (!require_executions(run, error))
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

const struct report execution_reports[] = {
    {"cuda_kern_exec_sum", "Launch, queue and run times by kernel", declare_executions,
     run_execution_sum, &execution_sum_table, NULL, KERNEL_ARGUMENTS, "kernexecsum"},
    {"cuda_kern_exec_trace", "Launch, queue and run time of every kernel", declare_execution_trace,
     run_execution_trace, &execution_trace_table, NULL, KERNEL_ARGUMENTS, "kernexectrace"},
    {0},
};
