/* Calls that wait for the GPU, and events that make streams wait. */
#include "analysis/path/builder.h"

enum { MIN_POLLS = 3, MAX_POLLING_PERIOD_NS = 2000000 };

void index_synchronisation(struct file_builder *builder)
{
    const struct spans *syncs = trace_spans(builder->trace, KIND_SYNC);
    const struct records *events = trace_records(builder->trace, RECORDS_EVENTS);
    struct interval hull = shifted(builder->file->hull, -builder->file->offset);
    for (uint32_t row = 0; row < syncs->count; row++)
        if (syncs->start[row] < hull.end && syncs->end[row] > hull.start)
            *(uint32_t *)keys_at(&builder->syncs, KEY(span_track(builder->trace, syncs, row)->pid,
                                                      syncs->attribute[ATTR_CORRELATION][row])) =
                row;
    for (uint32_t row = 0; row < events->count; row++)
        *(uint32_t *)keys_at(&builder->records, KEY(events->field[EVENT_PID][row],
                                                    events->field[EVENT_CORRELATION][row])) = row;
}

/** A CUDA call at its turn. */
struct current_call {
    uint32_t row, lane;
    int64_t pid;
    const struct track *sync; /* what the capture says that it waits for; or NULL */
    uint32_t event;           /* the step that this event was recorded behind; or NO_STEP */
};

static const uint32_t *row_about(const struct file_builder *builder, const struct keys *index,
                                 const struct current_call *call)
{
    return keys_lookup(index,
                       KEY(call->pid, builder->calls->attribute[ATTR_CORRELATION][call->row]));
}

static void find_sync(const struct file_builder *builder, struct current_call *call)
{
    const struct spans *syncs = trace_kind(builder->trace, KIND_SYNC);
    const uint32_t *row = row_about(builder, &builder->syncs, call);
    if (!row)
        return;
    const uint32_t *event =
        keys_lookup(&builder->events, KEY(call->pid, syncs->attribute[ATTR_EVENT][*row]));
    call->sync = span_track(builder->trace, syncs, *row);
    call->event = event ? *event : NO_STEP;
}

static void record_event(struct file_builder *builder, const struct current_call *call)
{
    const uint32_t *row = row_about(builder, &builder->records, call);
    if (!row)
        return;
    int64_t *const *field = trace_records(builder->trace, RECORDS_EVENTS)->field;
    uint32_t lane =
        lane_of_stream(builder, call->pid, field[EVENT_CONTEXT][*row], field[EVENT_STREAM][*row]);
    /* The record takes its turn in the default stream's order too. */
    uint32_t behind = state_of(builder, lane)->tail = stream_frontier(builder, lane, INT64_MAX);
    use_stream(builder, lane);
    *(uint32_t *)keys_at(&builder->events, KEY(call->pid, field[EVENT_ID][*row])) =
        state_of(builder, lane)->stream.wait_limit ? NO_STEP : behind;
}

static void make_stream_wait(struct file_builder *builder, const struct current_call *call)
{
    if (!call->sync)
        return;
    uint32_t lane = lane_of_stream(builder, call->pid, call->sync->context, call->sync->stream);
    struct lane_state *state = state_of(builder, lane);
    if (call->event == NO_STEP)
        state->stream.wait_limit = builder->graph->count;
    state->tail =
        join_steps(builder->graph, stream_frontier(builder, lane, INT64_MAX), call->event, false);
    use_stream(builder, lane);
}

/** Makes a call's last step wait for `awaited`. False if that was not over when the call returned.
 */
static bool await(struct file_builder *builder, uint32_t step, uint32_t awaited, bool is_inferred)
{
    struct graph *graph = builder->graph;
    if (awaited == NO_STEP || time_of(graph, awaited) - time_of(graph, step) > WAKING_NS)
        return false;
    if (awaited != builder->origin)
        add_wait(graph, step, awaited, is_inferred);
    return true;
}

static bool await_stream(struct file_builder *builder, uint32_t step, uint32_t lane)
{
    return await(builder, step, stream_frontier(builder, lane, time_of(builder->graph, step)),
                 false) &&
           !state_of(builder, lane)->stream.wait_limit;
}

/** Without its context, it is taken to wait for the GPU that the thread last launched on. */
static bool await_device(struct file_builder *builder, const struct current_call *call,
                         uint32_t step)
{
    struct graph *graph = builder->graph;
    struct thread_state *thread = &state_of(builder, call->lane)->thread;
    int64_t context = call->sync ? call->sync->context : NO_VALUE,
            gpu = thread->last_stream == NO_KEY ? NO_VALUE
                                                : graph_lane(graph, thread->last_stream)->gpu;
    bool is_whole = call->sync || gpu != NO_VALUE;
    uint32_t lane = process_of(builder, call->lane)->recent_stream;
    for (int i = 0; i < MAX_SEARCHED_STREAMS && lane != NO_KEY;
         i++, lane = state_of(builder, lane)->stream.less_recent) {
        const struct lane *stream = graph_lane(graph, lane);
        struct lane_state *state = state_of(builder, lane);
        if ((call->sync ? stream->context != context : stream->gpu != gpu) ||
            (state->stream.awaited == state->tail && state->stream.awaited_by == call->lane))
            continue;
        if (await(builder, step, state->tail, false)) {
            state->stream.awaited = state->tail;
            state->stream.awaited_by = call->lane;
        } else {
            is_whole = false;
        }
    }
    return is_whole;
}

/** False if timing must tell some of what it waited for. */
static bool await_known(struct file_builder *builder, const struct current_call *call,
                        uint32_t step, enum call_effect effect)
{
    if (effect == WAITS_FOR_DEVICE)
        return await_device(builder, call, step);
    if (effect == WAITS_FOR_EVENT)
        return await(builder, step, call->event, false);
    return call->sync && await_stream(builder, step,
                                      lane_of_stream(builder, call->pid, call->sync->context,
                                                     call->sync->stream));
}

void end_polling(struct file_builder *builder, uint32_t lane)
{
    struct thread_state *thread = &state_of(builder, lane)->thread;
    if (thread->polls.count >= MIN_POLLS && interval_length(thread->polls.time) >= LONG_CALL_NS) {
        uint32_t arrival = add_thread_step(builder, lane, thread->polls.time.start, NO_ROW),
                 step = add_thread_step(builder, lane, thread->polls.time.end, thread->polls.last);
        g_array_append_vals(builder->open_waits, &(struct open_wait){step, arrival}, 1);
    }
    thread->polls.count = 0;
}

static void add_poll(struct file_builder *builder, const struct current_call *call)
{
    struct thread_state *thread = &state_of(builder, call->lane)->thread;
    struct interval time = span_interval(builder->calls, call->row);
    if (thread->polls.count && time.start - thread->polls.time.end > MAX_POLLING_PERIOD_NS)
        end_polling(builder, call->lane);
    thread->polls.time = thread->polls.count++ ? interval_widen(thread->polls.time, time) : time;
    thread->polls.last = call->row;
}

static void add_waiting_call(struct file_builder *builder, const struct current_call *call,
                             struct call_nature nature)
{
    struct graph *graph = builder->graph;
    struct interval time = span_interval(builder->calls, call->row);
    const struct thread_state *thread = &state_of(builder, call->lane)->thread;
    bool has_launched = thread->call == call->row, synchronises = nature.effect >= WAITS_FOR_DEVICE;
    bool lacks_copy =
        !has_launched && nature.category == CALL_COPY && !nature.is_async && !nature.is_memset;
    uint32_t copy = has_launched ? thread->copy : NO_STEP;
    if (has_launched ? graph->steps[thread->call_step].row == call->row ||
                           (copy == NO_STEP && interval_length(time) < LONG_CALL_NS)
                     : !synchronises && interval_length(time) < LONG_CALL_NS)
        return;
    end_polling(builder, call->lane);
    if (!has_launched)
        add_thread_step(builder, call->lane, time.start, NO_ROW);
    uint32_t step = add_thread_step(builder, call->lane, time.end, call->row);
    add_wait(graph, step, copy, false);
    bool is_open = synchronises && !await_known(builder, call, step, nature.effect);
    struct interval own = step_own_time(graph, &graph->steps[step]);
    if (is_open || interval_length(own) > LONG_CALL_NS ||
        lacks_work_during(builder, call->lane, own))
        g_array_append_vals(builder->open_waits,
                            &(struct open_wait){step, step, synchronises || lacks_copy}, 1);
}

void add_call(struct file_builder *builder, uint32_t row)
{
    struct call_nature nature = builder->natures[builder->calls->name[row]];
    struct current_call call = {row, lane_of_span(builder, builder->calls, row),
                                span_track(builder->trace, builder->calls, row)->pid, NULL,
                                NO_STEP};
    if (nature.effect >= MAKES_STREAM_WAIT)
        find_sync(builder, &call);
    if (nature.effect == RECORDS_EVENT)
        record_event(builder, &call);
    if (nature.effect == MAKES_STREAM_WAIT)
        make_stream_wait(builder, &call);
    if (nature.effect == POLLS)
        add_poll(builder, &call);
    else
        add_waiting_call(builder, &call, nature);
}
