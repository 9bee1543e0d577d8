/* Goes through a file's work and calls in the order in which the program issued them. */
#include "analysis/path/builder.h"

#include "analysis/gpu/classes.h"
#include "analysis/gpu/collectives.h"
#include "analysis/ranks/sightings.h"
#include "base/memory.h"
#include "model/order.h"

#include <string.h>

void need_graph(struct needs *needs)
{
    need_health(needs);
    need_copy_memory(needs);
    need_sightings(needs, false);
    need_mpi_rank(needs);
    need_spans(needs, BIT(KIND_SYNC), BIT(ATTR_CORRELATION) | BIT(ATTR_EVENT));
    need_spans(needs, BIT(KIND_NVTX) | BIT(KIND_MPI) | BIT(KIND_OSRT) | BIT(KIND_CPU), 0);
    need_records(needs, RECORDS_EVENTS);
    need_records(needs, RECORDS_STREAMS);
    need_records(needs, RECORDS_CONTEXTS);
    needs->aspects |=
        ASPECT_WINDOW | ASPECT_TRACK | ASPECT_GPU | ASPECT_STREAM | ASPECT_PID | ASPECT_TID;
}

void graph_prepare(struct selection *selection)
{
    health_of(selection);
    for (size_t kind = 0; kind < GPU_KINDS; kind++) {
        launches_of(selection->trace, kind);
        order_by_start(selection->trace, kind);
    }
}

/** A thread this long without a call may be waiting for the GPU in a way that is not traced. */
enum { SILENCE_NS = 2000000 };

/** A CUDA call, or one end of an MPI call or of a silence. */
struct host_event {
    uint32_t row;
    enum { CUDA_CALL, MPI_ARRIVAL, MPI_DEPARTURE, FALLS_SILENT, RESUMES } what;
};

struct host_events {
    GArray *items, *times; /* of struct host_event and of int64_t */
    uint32_t *order;
};

static void host_events_deinit(struct host_events *events)
{
    g_array_unref(events->items);
    g_array_unref(events->times);
    g_free(events->order);
}

static void add_event(struct host_events *events, struct host_event event, int64_t time)
{
    g_array_append_val(events->items, event);
    g_array_append_val(events->times, time);
}

/** Most calls neither wait nor order anything, and are only part of their thread's own time. */
static void find_calls(struct file_builder *builder, struct interval hull,
                       struct host_events *events)
{
    const struct spans *calls = builder->calls;
    bool has_events = builder->records.count;
    for (uint32_t row = 0; row < calls->count; row++) {
        struct interval time = span_interval(calls, row);
        struct call_nature nature = builder->natures[calls->name[row]];
        if (time.start >= hull.end || time.end <= hull.start)
            continue;
        struct thread_state *thread = &state_of(builder, lane_of_span(builder, calls, row))->thread;
        if (thread->last_call_end < time.start - SILENCE_NS) {
            add_event(events, (struct host_event){row, FALLS_SILENT}, thread->last_call_end + 1);
            add_event(events, (struct host_event){row, RESUMES}, time.start - 1);
        }
        thread->last_call_end =
            thread->last_call_end == INT64_MAX ? time.end : MAX(thread->last_call_end, time.end);
        if (nature.effect != POLLS)
            thread->last_activity = MAX(thread->last_activity, MIN(time.end, hull.end));
        if (nature.category == CALL_LAUNCH)
            builder->first_launch = MIN(builder->first_launch, time.start + builder->file->offset);
        if ((nature.effect && (nature.effect != RECORDS_EVENT || has_events)) ||
            nature.category == CALL_COPY || time.end - time.start >= LONG_CALL_NS)
            add_event(events, (struct host_event){row, CUDA_CALL}, time.start);
    }
}

static void find_mpi_calls(struct file_builder *builder, struct interval hull,
                           struct host_events *events)
{
    const struct spans *calls = trace_spans(builder->trace, KIND_MPI);
    for (uint32_t row = 0; row < calls->count; row++) {
        if (calls->start[row] >= hull.end || calls->end[row] <= hull.start)
            continue;
        add_event(events, (struct host_event){row, MPI_ARRIVAL}, calls->start[row]);
        add_event(events, (struct host_event){row, MPI_DEPARTURE}, calls->end[row]);
    }
}

static struct host_events host_events_init(struct file_builder *builder)
{
    struct interval hull = shifted(builder->file->hull, -builder->file->offset);
    struct host_events events = {g_array_new(FALSE, FALSE, sizeof(struct host_event)),
                                 g_array_new(FALSE, FALSE, sizeof(int64_t))};
    find_mpi_calls(builder, hull, &events);
    find_calls(builder, hull, &events);
    events.order = sorted_rows(events.times->len, (const int64_t *)events.times->data, NULL);
    return events;
}

static void add_mpi_step(struct file_builder *builder, struct host_event event, int64_t time)
{
    const struct spans *calls = trace_kind(builder->trace, KIND_MPI);
    uint32_t lane = lane_of_span(builder, calls, event.row);
    end_polling(builder, lane);
    uint32_t step = add_thread_step(builder, lane, time, NO_ROW);
    struct thread_state *thread = &state_of(builder, lane)->thread;
    thread->is_in_mpi = event.what == MPI_ARRIVAL;
    if (thread->is_in_mpi) {
        thread->arrival = step;
        return;
    }
    struct attendance attendance = {builder->origin, KIND_MPI, event.row, thread->arrival, step};
    g_array_append_val(builder->attendances, attendance);
}

static void add_silence(struct file_builder *builder, struct host_event event, int64_t time)
{
    uint32_t lane = lane_of_span(builder, builder->calls, event.row);
    struct lane_state *state = state_of(builder, lane);
    if (event.what == FALLS_SILENT) {
        /* Only work that is still running can be waited for. */
        bool is_ahead =
            state->thread.last_stream != NO_KEY && !state->thread.is_in_mpi &&
            time_of(builder->graph, state_of(builder, state->thread.last_stream)->tail) >
                lane_time(builder, lane, time) + MAX_LATENCY_NS;
        end_polling(builder, lane);
        state->thread.fell_silent =
            is_ahead ? add_thread_step(builder, lane, time, NO_ROW) : NO_STEP;
    } else if (state->thread.fell_silent == state->tail) {
        struct open_wait wait = {add_thread_step(builder, lane, time, NO_ROW),
                                 state->thread.fell_silent};
        g_array_append_val(builder->open_waits, wait);
    }
}

static void add_steps(struct file_builder *builder)
{
    const struct spans *kernels = trace_spans(builder->trace, KIND_KERNEL);
    g_autofree bool *communicates = find_communication_kernels(builder->trace, kernels);
    local(queued_work) work = queued_work_init(builder);
    local(host_events) events = host_events_init(builder);
    reserve_steps(builder->graph, work.count * 7 / 2 + (size_t)events.items->len * 3);
    for (size_t next_work = 0, next_event = 0;; next_event++) {
        bool is_over = next_event == events.items->len;
        int64_t time =
            is_over ? INT64_MAX : g_array_index(events.times, int64_t, events.order[next_event]);
        struct host_event event =
            is_over ? (struct host_event){0}
                    : g_array_index(events.items, struct host_event, events.order[next_event]);
        /* A call's own work comes before it, and work queued as an MPI call ends comes after that.
         */
        int64_t until = time - (event.what == MPI_DEPARTURE);
        for (; next_work < work.count && work.queued_at[work.order[next_work]] <= until;
             next_work++) {
            struct work item = work.items[work.order[next_work]];
            add_work(builder, item,
                     item.kind == KIND_KERNEL && communicates[kernels->name[item.row]]);
        }
        if (is_over)
            break;
        if (event.what == CUDA_CALL)
            add_call(builder, event.row);
        else if (event.what >= FALLS_SILENT)
            add_silence(builder, event, time);
        else
            add_mpi_step(builder, event, time);
    }
    for (uint32_t lane = builder->first_lane; lane < end_of_lanes(builder); lane++)
        end_polling(builder, lane);
}

static void file_builder_deinit(struct file_builder *builder)
{
    lanes_deinit(builder);
    keys_deinit(&builder->syncs);
    keys_deinit(&builder->records);
    keys_deinit(&builder->events);
    g_array_unref(builder->open_waits);
    g_array_unref(builder->resumptions);
}

uint32_t build_file(struct graph *graph, uint32_t number, GArray *attendances)
{
    struct graph_file *file = &graph->files[number];
    struct trace *trace = file->selection->trace;
    for (size_t kind = 0; kind < GPU_KINDS; kind++) {
        size_t count = trace_spans(trace, kind)->count;
        file->launches[kind] = launches_of(trace, kind);
        file->step_of_work[kind] =
            memset(array_new(uint32_t, count), 0xff, count * sizeof(uint32_t));
    }
    local(file_builder)
        builder = {graph,
                   number,
                   file,
                   trace,
                   trace_spans(trace, KIND_API),
                   call_natures(trace),
                   health_of(file->selection),
                   .first_launch = file->selection->has_window && file->hull.start - file->offset >
                                                                      trace_extent(trace).start
                                       ? INT64_MIN
                                       : INT64_MAX,
                   .syncs = {2, sizeof(uint32_t)},
                   .records = {2, sizeof(uint32_t)},
                   .events = {2, sizeof(uint32_t)},
                   .open_waits = g_array_new(FALSE, FALSE, sizeof(struct open_wait)),
                   .resumptions = g_array_new(FALSE, FALSE, sizeof(struct resumption)),
                   .attendances = attendances};
    lanes_init(&builder);
    index_synchronisation(&builder);
    add_steps(&builder);
    uint32_t end = add_ending(&builder);
    infer_waits(&builder);
    infer_handovers(&builder);
    return end;
}
