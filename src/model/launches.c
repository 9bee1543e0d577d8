#include "model/launches.h"

#include "base/memory.h"
#include "base/parallel.h"

enum { ROWS_PER_TASK = 1 << 16 };

/** The calls by process, then by id. Captures are nearly in that order, so searches stay local. */
struct call_index {
    const struct spans *calls;
    struct keys processes; /* pid to a struct process_calls */
    uint32_t *rows;
    uint32_t *process_of; /* by the track of a call */
};

struct process_calls {
    uint32_t first, end;
};

static void call_index_destroy(void *pointer)
{
    struct call_index *index = pointer;
    keys_deinit(&index->processes);
    g_free(index->rows);
    g_free(index->process_of);
    g_free(index);
}

/** By track: its process's number in the index, or NO_KEY. */
static uint32_t *number_processes(const struct trace *trace, const struct call_index *index)
{
    uint32_t *numbers = g_new(uint32_t, trace->tracks.count + 1);
    for (uint32_t track = 0; track < trace->tracks.count; track++)
        numbers[track] = keys_find(&index->processes, &trace_track(trace, track)->pid);
    return numbers;
}

static bool sort_process(void *context, unsigned worker G_GNUC_UNUSED, size_t number,
                         GError **error G_GNUC_UNUSED)
{
    const struct call_index *index = context;
    const struct process_calls *process = keys_value(&index->processes, number);
    /* A driver call inside a runtime call can share its id; the outer one is the launch. */
    sort_rows(index->rows + process->first, process->end - process->first,
              index->calls->attribute[ATTR_CORRELATION], index->calls->end);
    return true;
}

const struct call_index *index_calls(struct trace *trace)
{
    const struct spans *calls = trace_spans(trace, KIND_API);
    struct call_index *index = trace_derived(trace, "call index");
    if (index)
        return index;
    index = trace_set_derived(trace, "call index", g_new(struct call_index, 1), call_index_destroy);
    *index = (struct call_index){
        calls, {1, sizeof(struct process_calls)}, array_new(uint32_t, calls->count)};
    for (size_t i = 0; i < calls->tracks->len; i++)
        keys_add(&index->processes,
                 &trace_track(trace, g_array_index(calls->tracks, uint32_t, i))->pid);
    const uint32_t *process_of = index->process_of = number_processes(trace, index);
    struct process_calls *processes = (struct process_calls *)index->processes.values;
    for (size_t row = 0; row < calls->count; row++)
        processes[process_of[calls->track[row]]].end++;
    for (uint32_t i = 0, first = 0; i < index->processes.count; i++) {
        uint32_t count = processes[i].end;
        processes[i] = (struct process_calls){first, first};
        first += count;
    }
    for (size_t row = 0; row < calls->count; row++)
        index->rows[processes[process_of[calls->track[row]]].end++] = row;
    parallel_for(index->processes.count, sort_process, index, NULL);
    return index;
}

/** `number` is the process's, or NO_KEY. */
static inline uint32_t find_call(const struct call_index *index, uint32_t number, int64_t id,
                                 size_t *hint)
{
    /* CUPTI gives work without a launch, such as a page migration, the id 0. */
    if (number == NO_KEY || id == NO_VALUE || id == 0)
        return NO_ROW;
    const int64_t *ids = index->calls->attribute[ATTR_CORRELATION];
    struct process_calls process = *(struct process_calls *)keys_value(&index->processes, number);
    *hint = first_row_from(ids, index->rows, process.first, process.end,
                           CLAMP(*hint, process.first, process.end), id);
    return *hint < process.end && ids[index->rows[*hint]] == id ? index->rows[*hint] : NO_ROW;
}

uint32_t call_with_id_of(const struct call_index *index, uint32_t call, size_t *hint)
{
    return find_call(index, index->process_of[index->calls->track[call]],
                     index->calls->attribute[ATTR_CORRELATION][call], hint);
}

struct matching {
    const struct call_index *index;
    const struct spans *work;
    const uint32_t *process_of;
    uint32_t *launches;
};

static bool match_rows(void *context, unsigned worker G_GNUC_UNUSED, size_t task,
                       GError **error G_GNUC_UNUSED)
{
    const struct matching *matching = context;
    const struct call_index *index = matching->index;
    const struct spans *work = matching->work;
    g_autofree size_t *hints = g_new0(size_t, index->processes.count + 1);
    for (size_t row = task * ROWS_PER_TASK; row < MIN((task + 1) * ROWS_PER_TASK, work->count);
         row++) {
        uint32_t number = matching->process_of[work->track[row]];
        matching->launches[row] = find_call(index, number, work->attribute[ATTR_CORRELATION][row],
                                            &hints[MIN(number, index->processes.count)]);
    }
    return true;
}

const uint32_t *launches_of(struct trace *trace, size_t kind)
{
    static const char *const names[GPU_KINDS] = {"kernel launches", "copy launches",
                                                 "memset launches", "graph launches"};
    uint32_t *launches = trace_derived(trace, names[kind]);
    if (launches)
        return launches;

    const struct spans *work = trace_spans(trace, kind);
    const struct call_index *index = index_calls(trace);
    g_autofree uint32_t *process_of = number_processes(trace, index);
    launches = array_new(uint32_t, work->count);
    parallel_for((work->count + ROWS_PER_TASK - 1) / ROWS_PER_TASK, match_rows,
                 &(struct matching){index, work, process_of, launches}, NULL);
    return trace_set_derived(trace, names[kind], launches, g_free);
}

static void launched_work_destroy(void *pointer)
{
    struct launched_work *work = pointer;
    g_free(work->first);
    g_free(work->items);
    g_free(work);
}

const struct launched_work *launched_work(struct trace *trace)
{
    struct launched_work *work = trace_derived(trace, "launched work");
    if (work)
        return work;

    size_t calls = trace_spans(trace, KIND_API)->count;
    work = trace_set_derived(trace, "launched work", g_new(struct launched_work, 1),
                             launched_work_destroy);
    work->first = g_new0(uint32_t, calls + 2);
    for (size_t kind = 0; kind < GPU_KINDS; kind++) {
        const uint32_t *launches = launches_of(trace, kind);
        for (size_t row = 0; row < trace_kind(trace, kind)->count; row++)
            if (launches[row] != NO_ROW)
                work->first[launches[row] + 2]++;
    }
    for (size_t call = 1; call < calls + 2; call++)
        work->first[call] += work->first[call - 1];
    work->items = array_new(struct work, work->first[calls + 1]);
    for (size_t kind = 0; kind < GPU_KINDS; kind++) {
        const uint32_t *launches = launches_of(trace, kind);
        for (size_t row = 0; row < trace_kind(trace, kind)->count; row++)
            if (launches[row] != NO_ROW)
                work->items[work->first[launches[row] + 1]++] = (struct work){kind, row};
    }
    return work;
}
