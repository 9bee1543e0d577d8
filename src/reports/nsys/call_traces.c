/* NVIDIA's reports on single CUDA, Vulkan and MPI calls, and on MPI message sizes. */
#include "reports/report.h"

#include "model/order.h"
#include "reports/nsys/common.h"

#include <string.h>

struct call_trace {
    size_t kind;
    uint64_t attributes;
    bool (*add)(struct run *run, struct table *table, const struct spans *calls, size_t row,
                struct interval time);
};

static void declare_call_trace(struct needs *needs, const struct query *query)
{
    const struct call_trace *trace = query->report->data;
    need_selected(needs, BIT(trace->kind), SELECT_STRICT, trace->attributes);
    need_records(needs, trace->kind == KIND_MPI ? RECORDS_RANKS : RECORDS_THREADS);
}

static bool run_call_trace(struct run *run, GError **error)
{
    const struct call_trace *trace = run->query->report->data;
    if (!run_require(run, BIT(trace->kind), error))
        return false;
    const struct selected *selected =
        trace->kind == KIND_MPI ? select_mpi_calls(run->selection)
                                : select_spans(run->selection, trace->kind, SELECT_STRICT);
    const uint32_t *order = order_by_start(run->trace, trace->kind);
    struct table *table = run_table(run);
    for (size_t i = 0; i < selected->count; i++) {
        uint32_t row = row_at(order, i);
        if (selected_has(selected, row) &&
            !trace->add(run, table, selected->spans, row, selected_shown(selected, row)))
            break;
    }
    return true;
}

static bool add_api_call(struct run *run, struct table *table, const struct spans *calls,
                         size_t row, struct interval time)
{
    const struct track *thread = span_track(run->trace, calls, row);
    struct cell cells[10] = {integer_cell(time.start), integer_cell(interval_length(time)),
                             string_cell(run, calls->name[row])};
    struct cell *next = cells + 3;
    if (calls->kind == KIND_VULKAN)
        *next++ = integer_cell(calls->attribute[ATTR_CLASS][row]);
    *next++ = integer_cell(
        calls->attribute[calls->kind == KIND_VULKAN ? ATTR_CONTEXT : ATTR_RESULT][row]);
    *next++ = integer_cell(calls->attribute[ATTR_CORRELATION][row]);
    *next++ = integer_cell(thread->pid);
    *next++ = integer_cell(thread->tid);
    *next++ = integer_cell(trace_thread_priority(run->trace, thread->pid, thread->tid));
    *next = name_cell(trace_thread_name(run->trace, thread->pid, thread->tid));
    return table_add(table, cells);
}

static bool is_collective(const struct run *run, const struct spans *calls, size_t row)
{
    return strcmp(trace_text(run->trace, span_track(run->trace, calls, row)->domain),
                  "collectives") == 0;
}

static struct cell known_cell(int64_t value)
{
    return integer_cell(value < 0 ? NO_VALUE : value);
}

/** A call has a row for each of its messages, but not for each request that it waits for. */
static bool add_mpi_call(struct run *run, struct table *table, const struct spans *calls,
                         size_t row, struct interval time)
{
    const struct track *thread = span_track(run->trace, calls, row);
    int64_t rank = trace_mpi_rank(run->trace, thread->pid);
    bool collective = is_collective(run, calls, row), has_room = true;
    size_t messages = calls->attribute[ATTR_BYTES][row] >= 0 ? span_part_count(calls, row) : 1;
    for (size_t part = 0; has_room && part < messages; part++) {
        struct cell size = known_cell(span_part(calls, row, part, ATTR_BYTES));
        has_room =
            TABLE_ADD(table, integer_cell(time.start), integer_cell(time.end),
                      integer_cell(interval_length(time)), string_cell(run, calls->name[row]),
                      integer_cell(thread->pid), integer_cell(thread->tid),
                      integer_cell(span_part(calls, row, part, ATTR_TAG)), integer_cell(rank),
                      integer_cell(span_part(calls, row, part, ATTR_PEER)),
                      integer_cell(span_part(calls, row, part, ATTR_ROOT)),
                      collective ? NULL_CELL : size, collective ? size : NULL_CELL,
                      known_cell(span_part(calls, row, part, ATTR_RECEIVED_BYTES)));
    }
    return has_room;
}

static void declare_message_sizes(struct needs *needs, const struct query *query G_GNUC_UNUSED)
{
    need_selected(needs, BIT(KIND_MPI), SELECT_STRICT, BIT(ATTR_BYTES) | BIT(ATTR_RECEIVED_BYTES));
}

static bool lacks_message_sizes(struct run *run, GError **error)
{
    g_autofree char *advice = trace_decoding_advice(run->trace, (enum topic)KIND_MPI);
    if (advice)
        return run_lacks(run, (enum topic)KIND_MPI, "the sizes of MPI messages", error);
    return fail(error, ERROR_NOT_CAPTURED,
                "the sizes of MPI messages were not captured: this export has the calls only as "
                "NVTX ranges; profile and export with a newer Nsight Systems");
}

static bool run_message_sizes(struct run *run, GError **error)
{
    static const char *const sources[] = {"p2p", "coll_send", "coll_recv"};
    if (!run_require(run, BIT(KIND_MPI), error))
        return false;
    if (trace_kind(run->trace, KIND_MPI)->repeats_ranges)
        return lacks_message_sizes(run, error);
    const struct selected *selected = select_mpi_calls(run->selection);
    const struct spans *calls = selected->spans;
    local(keys) groups = {2, sizeof(struct distribution)};
    for (size_t row = 0; row < selected->count; row++) {
        size_t messages = selected_has(selected, row) ? span_part_count(calls, row) : 0;
        for (size_t part = 0; part < messages; part++) {
            int64_t sent = span_part(calls, row, part, ATTR_BYTES),
                    received = span_part(calls, row, part, ATTR_RECEIVED_BYTES);
            if (sent >= 0)
                distribution_add(
                    keys_at(&groups, KEY(is_collective(run, calls, row), calls->name[row])), sent);
            if (received >= 0)
                distribution_add(keys_at(&groups, KEY(2, calls->name[row])), received);
        }
    }
    struct table *table = run_table(run);
    for (uint32_t i = 0; i < groups.count; i++)
        TABLE_ADD(table, distribution_cell(keys_value(&groups, i)),
                  text_cell(sources[keys_key(&groups, i)[0]]),
                  string_cell(run, keys_key(&groups, i)[1]));
    return true;
}

#define CALL                                               \
    {"Start", COLUMN_TIME}, {"Duration", COLUMN_DURATION}, \
    {                                                      \
        "Name", COLUMN_TEXT                                \
    }
#define CALLER                                                                         \
    {"CorrID", COLUMN_ID, "Shared with the work that it started"}, {"Pid", COLUMN_ID}, \
        {"Tid", COLUMN_ID}, {"T-Pri", COLUMN_ID, "The thread's priority"},             \
    {                                                                                  \
        "Thread Name", COLUMN_TEXT                                                     \
    }

static const struct table_spec cuda_table = {
    NULL, "CUDA API calls, one by one", NULL,
    (const struct column[]){CALL, {"Result", COLUMN_ID, "What it returned"}, CALLER, {0}},
    TABLE_STREAMED | TABLE_NVIDIA};

static const struct table_spec vulkan_table = {
    NULL, "Vulkan calls, one by one", NULL,
    (const struct column[]){CALL, {"Event Class", COLUMN_ID}, {"Context", COLUMN_ID}, CALLER, {0}},
    TABLE_STREAMED | TABLE_NVIDIA};

static const struct table_spec mpi_table = {
    NULL, "MPI calls, one by one", "A call with two messages, as MPI_Sendrecv, has a row for each.",
    (const struct column[]){{"Start", COLUMN_TIME},
                            {"End", COLUMN_TIME},
                            {"Duration", COLUMN_DURATION},
                            {"Event", COLUMN_TEXT, "The function"},
                            {"Pid", COLUMN_ID},
                            {"Tid", COLUMN_ID},
                            {"Tag", COLUMN_ID},
                            {"Rank", COLUMN_ID},
                            {"PeerRank", COLUMN_ID, "The other end"},
                            {"RootRank", COLUMN_ID, "Of a collective"},
                            {"Size", COLUMN_BYTES, "Of a point-to-point message"},
                            {"CollSendSize", COLUMN_BYTES, "Sent by a collective"},
                            {"CollRecvSize", COLUMN_BYTES, "Received by a collective"},
                            {0}},
    TABLE_STREAMED | TABLE_NVIDIA};

static const struct table_spec size_table = {
    NULL,
    "MPI message sizes",
    NULL,
    (const struct column[]){
        VALUES("values"),
        {"Total Message Volume", COLUMN_BYTES, "Sum of the sizes", FOLD_TOTAL, "values"},
        {"Instances", COLUMN_COUNT, "Messages", FOLD_COUNT, "values"},
        SPREAD("", COLUMN_BYTES, "values"),
        {"Source", COLUMN_TEXT, "p2p, coll_send or coll_recv"},
        {"Name", COLUMN_TEXT, "The function"},
        {0}},
    TABLE_GROUPED | TABLE_NVIDIA | TABLE_WHOLE_BYTES,
    "-Total Message Volume"};

const struct report call_trace_reports[] = {
    {"cuda_api_trace", "Every CUDA API call", declare_call_trace, run_call_trace, &cuda_table,
     &(const struct call_trace){KIND_API, BIT(ATTR_RESULT) | BIT(ATTR_CORRELATION), add_api_call},
     NULL, "cudaapitrace"},
    {"vulkan_api_trace", "Every Vulkan call", declare_call_trace, run_call_trace, &vulkan_table,
     &(const struct call_trace){
         KIND_VULKAN, BIT(ATTR_CLASS) | BIT(ATTR_CONTEXT) | BIT(ATTR_CORRELATION), add_api_call},
     NULL, "vulkanapitrace"},
    {"mpi_event_trace", "Every MPI call", declare_call_trace, run_call_trace, &mpi_table,
     &(const struct call_trace){KIND_MPI,
                                BIT(ATTR_TAG) | BIT(ATTR_PEER) | BIT(ATTR_ROOT) | BIT(ATTR_BYTES) |
                                    BIT(ATTR_RECEIVED_BYTES),
                                add_mpi_call}},
    {"mpi_msg_size_sum", "MPI message sizes by function", declare_message_sizes, run_message_sizes,
     &size_table},
    {0},
};
