/* How much memory was in use, and what was alive when most was. */
#include "reports/report.h"

#include "analysis/gpu/memory_use.h"
#include "analysis/ranges/nesting.h"
#include "model/ranges.h"

#define UNRECORDED_NAME "(allocation not recorded)"

static const struct intervals *given_window(const struct run *run)
{
    return run->selection->has_window ? &run->selection->window : NULL;
}

static bool is_selected(const struct run *run, const struct memory_account *account)
{
    const struct selection *selection = run->selection;
    return (!selection->has_window || selection->window.count) &&
           selection_has_thread(selection, account->pid, NO_VALUE) &&
           selection_has_gpu(selection, account->gpu) &&
           (account->gpu != NO_VALUE || !selection->selector->numbers[BY_GPU]->len);
}

static void note_limits(struct run *run, const struct memory_account *account)
{
    if (account->has_early_frees)
        result_note(run->result,
                    "memory was freed that was allocated before the capture, so the peak is a "
                    "lower bound: earlier allocations that were never freed are unknown");
    if (account->lost_events)
        result_note(run->result, "some addresses were allocated or freed twice in a row, so memory "
                                 "events are missing and the peak may be wrong");
    if (account->has_framework_pool)
        result_note(run->result,
                    "these are the allocations of the framework's own allocator; the memory of "
                    "CUDA and of libraries that bypass it, such as NCCL, is not recorded");
}

static const GArray *require_accounts(struct run *run, GError **error)
{
    const GArray *accounts = memory_accounts(run->trace);
    if (!accounts->len) {
        run_lacks(run, TOPIC_GPU_MEMORY, "GPU memory allocations", error);
        return NULL;
    }
    return accounts;
}

static void declare_memory(struct needs *needs, const struct query *query G_GNUC_UNUSED)
{
    need_records(needs, RECORDS_GPU_MEMORY);
    needs->aspects |= ASPECT_WINDOW | ASPECT_PID | ASPECT_GPU;
}

static void add_account(struct run *run, struct table *table, const struct memory_account *account)
{
    struct memory_peak peak = memory_peak_in(account, given_window(run));
    int64_t count = 0, bytes = 0;
    for (size_t i = 0; i < account->allocations->len; i++) {
        const struct allocation *own = &g_array_index(account->allocations, struct allocation, i);
        if (own->event == NO_ROW ||
            !selection_has_moment(run->selection, level_at(account, own->first)->time))
            continue;
        count++;
        bytes = add_saturating(bytes, own->bytes);
    }
    TABLE_ADD(table, integer_cell(account->pid), integer_cell(account->gpu),
              text_cell(memory_kind_name(account->kind)), integer_cell(count), integer_cell(bytes),
              integer_cell(level_at(account, peak.level)->used), integer_cell(peak.time),
              integer_cell(account->has_pools ? peak.most_reserved : NO_VALUE),
              integer_cell(level_at(account, 0)->used ?: NO_VALUE),
              integer_cell(level_at(account, peak.last_level)->used));
}

static bool run_memory(struct run *run, GError **error)
{
    const GArray *accounts = require_accounts(run, error);
    if (!accounts)
        return false;
    struct table *table = run_table(run);
    for (size_t i = 0; i < accounts->len; i++) {
        const struct memory_account *account = &g_array_index(accounts, struct memory_account, i);
        if (is_selected(run, account)) {
            add_account(run, table, account);
            note_limits(run, account);
        }
    }
    return true;
}

/** What names the allocations of one file. */
struct naming {
    struct run *run;
    struct table *table;
    bool is_by_range;
    struct keys
        calls; /* (pid, correlation id) of the memory events to the uint32_t row of a call */
};

static void naming_deinit(struct naming *naming)
{
    keys_deinit(&naming->calls);
}

/** Of a runtime call and the driver call inside it, which share an id, this takes the first. */
static void find_calls(struct naming *naming)
{
    const struct trace *trace = naming->run->trace;
    const struct records *events = trace_records(trace, RECORDS_GPU_MEMORY);
    const struct spans *calls = trace_spans(trace, KIND_API);
    for (size_t row = 0; row < events->count; row++)
        if (events->field[USAGE_CORRELATION][row] != NO_VALUE)
            *(uint32_t *)keys_at(&naming->calls, KEY(events->field[USAGE_PID][row],
                                                     events->field[USAGE_CORRELATION][row])) =
                NO_ROW;
    for (size_t row = 0; naming->calls.count && row < calls->count; row++) {
        uint32_t *call = keys_lookup(&naming->calls, KEY(span_track(trace, calls, row)->pid,
                                                         calls->attribute[ATTR_CORRELATION][row]));
        if (call && (*call == NO_ROW || calls->start[row] < calls->start[*call]))
            *call = row;
    }
}

/** Returns its name, a string: the variable, or else the call. */
static int64_t describe_event(struct naming *naming, uint32_t event, GString *path)
{
    struct trace *trace = naming->run->trace;
    int64_t *const *field = trace_records(trace, RECORDS_GPU_MEMORY)->field;
    const struct spans *calls = trace_spans(trace, KIND_API);
    const uint32_t *call =
        keys_lookup(&naming->calls, KEY(field[USAGE_PID][event], field[USAGE_CORRELATION][event]));
    struct track thread = {field[USAGE_PID][event], field[USAGE_TID][event]};
    struct interval time = {field[USAGE_TIME][event], field[USAGE_TIME][event]};
    int64_t name = field[USAGE_NAME][event];
    if (call && *call != NO_ROW) {
        thread.tid = span_track(trace, calls, *call)->tid;
        time = span_interval(calls, *call);
        name = name ?: calls->name[*call];
    }
    if (thread.tid != NO_VALUE)
        append_range_path(path, trace, nesting_of(trace, KIND_NVTX, ANY_STYLE),
                          range_names(trace, naming->run->selection->selector->fold_names), &thread,
                          time, "/");
    return name;
}

/** One without an event may stand for many, and then has neither an address nor an end. */
static void add_alive(struct naming *naming, const struct memory_account *account,
                      const struct allocation *own, int64_t peak)
{
    g_autoptr(GString) path = g_string_new(NULL);
    bool is_recorded = own->event != NO_ROW;
    bool has_end = own->end != NEVER_FREED && !own->is_free_lost;
    struct cell name = is_recorded
                           ? string_cell(naming->run, describe_event(naming, own->event, path))
                           : text_cell(UNRECORDED_NAME);
    struct cell start = integer_cell(is_recorded ? level_at(account, own->first)->time : NO_VALUE);
    struct cell count = integer_cell(is_recorded ? 1 : NO_VALUE);
    TABLE_ADD(naming->table, integer_cell(account->pid), integer_cell(account->gpu),
              text_cell(memory_kind_name(account->kind)), integer_cell(peak),
              integer_cell(own->bytes), name, name_cell(path->str),
              naming->is_by_range ? count : start,
              integer_cell(has_end ? level_at(account, own->end)->time : NO_VALUE),
              integer_cell(own->address));
}

static void add_peak(struct naming *naming, const struct memory_account *account)
{
    uint32_t level = memory_peak_in(account, given_window(naming->run)).level;
    int64_t peak = level_at(account, level)->used, listed = 0;
    for (size_t i = 0; i < account->allocations->len; i++) {
        const struct allocation *own = &g_array_index(account->allocations, struct allocation, i);
        if (own->first <= level && level < own->end) {
            add_alive(naming, account, own, peak);
            listed = add_saturating(listed, own->bytes);
        }
    }
    if (listed < peak)
        add_alive(naming, account,
                  &(struct allocation){peak - listed, NO_VALUE, NO_ROW, 0, NEVER_FREED}, peak);
    if (listed > peak)
        result_note(naming->run->result,
                    "these allocations add up to more than their pool says that it had in use, so "
                    "some of them had been freed, without a record");
}

/* clang-format off */
#define ACCOUNT_COLUMNS                                                                            \
    {"pid", COLUMN_ID, "The process"},                                                             \
    {"gpu", COLUMN_ID, "The physical GPU; empty for memory of the host"},                          \
    {"memory_kind", COLUMN_TEXT, "Device, Array, Managed, Pinned, Device Static, ..."}
#define ALIVE_COLUMNS                                                                              \
    ACCOUNT_COLUMNS,                                                                               \
    {"peak_bytes", COLUMN_BYTES, "Of this process, GPU and kind", .flags = MACHINES_ONLY},         \
    {"bytes", COLUMN_BYTES, "The size", FOLD_SUM},                                                 \
    {"peak_pct", COLUMN_PERCENT, "Its share of that peak", FOLD_RATIO, "bytes", "peak_bytes"},     \
    {"name", COLUMN_TEXT, "The call that allocated it, or a static variable", .flags = OPTIONAL},  \
    {"nvtx_path", COLUMN_TEXT, "The ranges around the allocation, on its thread", .flags = OPTIONAL}
/* clang-format on */

static const struct table_spec range_table = {
    .name = "gpu_memory_peak",
    .title = "Alive at the peak, by range",
    .columns =
        (const struct column[]){ALIVE_COLUMNS, {"allocations", COLUMN_COUNT, NULL, FOLD_SUM}, {0}},
    .flags = TABLE_GROUPED | TABLE_RANKED,
    .order = "-bytes"};

static const struct table_spec alive_table = {
    .title = "Alive at the peak",
    .caption = "Each process, GPU and kind has its own peak, which its rows add up to.",
    .columns =
        (const struct column[]){ALIVE_COLUMNS,
                                {"allocated_at_ns", COLUMN_TIME, "Empty if it was not recorded"},
                                {"freed_at_ns", COLUMN_TIME, "Likewise"},
                                {"address", COLUMN_ADDRESS, NULL, .flags = MACHINES_ONLY},
                                {0}},
    .flags = TABLE_RANKED,
    .order = "-bytes,allocated_at_ns"};

static void declare_peak(struct needs *needs, const struct query *query)
{
    declare_memory(needs, query);
    need_whole(needs, BIT(KIND_API), BIT(ATTR_CORRELATION));
    need_whole(needs, BIT(KIND_NVTX), 0);
    needs->aspects |= ASPECT_FOLDING;
}

static bool run_peak(struct run *run, GError **error)
{
    const GArray *accounts = require_accounts(run, error);
    if (!accounts)
        return false;
    bool is_by_range = query_argument(run->query, "by-nvtx");
    run->result->per_rank = true; /* ranks on different machines can have the same pid */
    local(naming)
        naming = {run,
                  is_by_range ? result_add_table(run->result, &range_table) : run_table(run),
                  is_by_range,
                  {2, sizeof(uint32_t)}};
    find_calls(&naming);
    for (size_t i = 0; i < accounts->len; i++) {
        const struct memory_account *account = &g_array_index(accounts, struct memory_account, i);
        if (is_selected(run, account)) {
            add_peak(&naming, account);
            note_limits(run, account);
        }
    }
    return true;
}

static const struct table_spec memory_table = {
    .title = "GPU memory",
    .caption = "Only what the capture recorded, so without CUDA's own memory. Memory that a "
               "framework keeps for reuse counts as in use, unless there is a reserved peak.",
    .columns =
        (const struct column[]){
            ACCOUNT_COLUMNS,
            {"allocations", COLUMN_COUNT, "Those made in the window"},
            {"allocated_bytes", COLUMN_BYTES, "The sum of their sizes"},
            {"peak_bytes", COLUMN_BYTES,
             "The most in use in the window, whenever it was allocated"},
            {"peak_at_ns", COLUMN_TIME, "When that was first so; empty if before the first event"},
            {"peak_reserved_bytes", COLUMN_BYTES,
             "The peak with each pool counted whole, in place of its allocations; empty without "
             "pools",
             .flags = OPTIONAL},
            {"earlier_bytes", COLUMN_BYTES,
             "What is known to have been in use before the capture; there may be more",
             .flags = OPTIONAL},
            {"final_bytes", COLUMN_BYTES, "Still in use at the end of the window"},
            {0}},
    .order = "-peak_bytes"};

const struct report gpu_memory_reports[] = {
    {"gpu_memory", "The peak of the memory in use, by process, GPU and kind", declare_memory,
     run_memory, &memory_table},
    {"gpu_memory_peak", "The allocations that were alive at each peak, with their NVTX ranges",
     declare_peak, run_peak, &alive_table, .arguments = "by-nvtx",
     .help = "by-nvtx adds up the rows of one name and path, and has the column allocations in "
             "place of the last three."},
    {0},
};
