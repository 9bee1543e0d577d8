/* GPU work waits for its launch, for its stream, and for the default stream's implicit order. */
#include "analysis/path/builder.h"

#include "base/memory.h"
#include "model/order.h"

/** CUDA's queues hold about a thousand entries, and one launch can take several. */
enum { MIN_FULL_QUEUE = 32 };

/** The driver moves unified memory while kernels run, and no stream waits for that. */
static bool is_migration(const struct spans *spans, size_t row, uint32_t call)
{
    return spans->kind == KIND_MEMCPY && call == NO_ROW &&
           spans->attribute[ATTR_DIRECTION][row] >= COPY_UNIFIED_TO_DEVICE;
}

static void correct_clocks(struct file_builder *builder)
{
    for (uint32_t lane = builder->first_lane; lane < end_of_lanes(builder); lane++) {
        struct lane *stream = graph_lane(builder->graph, lane);
        const int64_t *offset =
            keys_lookup(&builder->health->offsets, KEY(stream->pid, stream->gpu));
        stream->shift -= offset ? *offset : 0;
    }
}

struct queued_work queued_work_init(struct file_builder *builder)
{
    struct interval hull = shifted(builder->file->hull, -builder->file->offset);
    size_t most = 0;
    for (size_t kind = 0; kind < GPU_KINDS; kind++)
        most += trace_spans(builder->trace, kind)->count;
    struct queued_work work = {0, array_new(struct work, most), array_new(int64_t, most)};

    local(intervals) migrations = {0};
    struct merged_walk walk;
    merged_walk_init(&walk, builder->trace, GPU_KIND_BITS);
    const struct spans *spans;
    for (uint32_t row = 0; (spans = merged_walk_next(&walk, &row));) {
        uint32_t call = builder->file->launches[spans->kind][row];
        if (spans->start[row] >= hull.end || spans->end[row] <= hull.start)
            continue;
        if (is_migration(spans, row, call)) {
            intervals_add(&migrations, interval_clip(span_interval(spans, row), hull));
            continue;
        }
        /* A stream runs its work in the order of queueing, whatever the calls' times say. */
        struct stream_state *stream = &state_of(builder, lane_of_span(builder, spans, row))->stream;
        int64_t launched = call == NO_ROW ? INT64_MIN : builder->calls->start[call];
        work.queued_at[work.count] = stream->queued_at = MAX(launched, stream->queued_at);
        work.items[work.count++] = (struct work){spans->kind, row};
    }
    correct_clocks(builder);
    builder->graph->gaps.migration =
        MAX(builder->graph->gaps.migration, intervals_length(&migrations));
    work.order = sorted_rows(work.count, work.queued_at, NULL);
    return work;
}

void queued_work_deinit(struct queued_work *work)
{
    g_free(work->items);
    g_free(work->queued_at);
    g_free(work->order);
}

/** The work whose end made room for a long launch into a long queue; or NO_STEP. */
static uint32_t find_room_maker(struct file_builder *builder, uint32_t lane, struct interval call)
{
    struct stream_state *stream = &state_of(builder, lane)->stream;
    const GArray *steps = state_of(builder, lane)->steps;
    const uint32_t *work = (const uint32_t *)steps->data;
    if (interval_length(call) < USUAL_LATENCY_NS)
        return NO_STEP;
    while (stream->finished < steps->len &&
           time_of(builder->graph, work[stream->finished]) <= call.end)
        stream->finished++;
    if (!stream->finished || steps->len - stream->finished < MIN_FULL_QUEUE)
        return NO_STEP;
    uint32_t last = work[stream->finished - 1];
    int64_t time = time_of(builder->graph, last);
    return time > call.start && time <= call.end ? last : NO_STEP;
}

/** A call that returns before its copy starts has staged it, for which it may first drain the
 * stream. */
static uint32_t find_drained(struct file_builder *builder, uint32_t lane, uint32_t call,
                             struct interval time)
{
    uint32_t earlier = stream_frontier(builder, lane, time.end);
    int64_t end = time_of(builder->graph, earlier);
    bool may_have_waited = !builder->natures[builder->calls->name[call]].is_async ||
                           (end > time.start && interval_length(time) > USUAL_LATENCY_NS);
    return earlier != builder->origin && end <= time.end && may_have_waited ? earlier : NO_STEP;
}

/** A long call that loads a module, say, submits its work late, while the GPU has nothing to do. */
static bool submits_late(struct file_builder *builder, uint32_t stream, struct interval call,
                         int64_t work_start)
{
    int64_t idle_by = work_start - MAX_LATENCY_NS;
    if (call.start > idle_by || work_start - call.start < call.end - work_start)
        return false;
    uint32_t other = last_work_of_process(builder, stream, work_start, NO_STEP);
    return time_of(builder->graph, stream_frontier(builder, stream, work_start)) <= idle_by &&
           (other == NO_STEP || time_of(builder->graph, other) <= idle_by);
}

/** Work is ready when its call ends, unless it starts sooner. */
static uint32_t add_launch(struct file_builder *builder, uint32_t call, uint32_t stream,
                           int64_t work_start, bool blocks)
{
    struct graph *graph = builder->graph;
    struct interval time = span_interval(builder->calls, call);
    int64_t offset = builder->file->offset;
    bool is_at_start = work_start < time.end + offset;
    int64_t ready = is_at_start ? time.start : time.end;
    if (time.end + offset <= builder->file->hull.start)
        return builder->origin;
    uint32_t lane = lane_of_span(builder, builder->calls, call);
    struct lane_state *state = state_of(builder, lane);
    state->thread.last_stream = stream;
    if (state->thread.call == call)
        return state->thread.call_step;
    end_polling(builder, lane);

    /* This call lies within another, which has its steps already. */
    uint32_t step = state->tail;
    if (time_of(graph, step) > lane_time(builder, lane, ready))
        return graph->steps[step].before;
    uint32_t room = is_at_start ? NO_STEP
                    : blocks    ? find_drained(builder, stream, call, shifted(time, offset))
                                : find_room_maker(builder, stream, shifted(time, offset));
    bool is_late =
        is_at_start && !blocks && submits_late(builder, stream, shifted(time, offset), work_start);
    if (room != NO_STEP || is_late)
        add_thread_step(builder, lane, time.start, NO_ROW);
    step = add_thread_step(builder, lane, is_late ? work_start - offset : ready,
                           is_at_start ? NO_ROW : call);
    add_wait(graph, step, room, !blocks);
    graph->steps[step].is_launch = true;
    state->thread.call = call;
    state->thread.copy = NO_STEP;
    return state->thread.call_step = step;
}

static uint32_t join_if_over(struct graph *graph, uint32_t known, uint32_t other, int64_t start)
{
    return other >= graph->file_count && time_of(graph, other) <= start
               ? join_steps(graph, known, other, false)
               : known;
}

/** The default stream and the blocking streams of its context take turns. */
uint32_t stream_frontier(struct file_builder *builder, uint32_t lane, int64_t start)
{
    const struct lane_state *state = state_of(builder, lane);
    uint32_t before = state->tail;
    if (state->stream.null_lane != NO_KEY) {
        uint32_t null = state_of(builder, state->stream.null_lane)->tail;
        return null > state->stream.last_work ? join_if_over(builder->graph, before, null, start)
                                              : before;
    }
    /* Only streams that were used since its own last use are new to it. */
    for (uint32_t other = process_of(builder, lane)->recent_stream;
         state->stream.is_null && other != NO_KEY && other != lane;
         other = state_of(builder, other)->stream.less_recent)
        if (state_of(builder, other)->stream.null_lane == lane)
            before = join_if_over(builder->graph, before, state_of(builder, other)->tail, start);
    return before;
}

/**
 * A launch takes a few microseconds to reach the GPU, so earlier work may end after it and still
 * not be what the work waits for. That is so when work keeps starting soon after its launch: no
 * queue builds up.
 */
static uint32_t add_travel(struct file_builder *builder, uint32_t lane, uint32_t launch,
                           uint32_t before, int64_t start)
{
    enum { STEADY_RUN = 8, BACK_TO_BACK_NS = 1000 };
    struct graph *graph = builder->graph;
    int *run = &state_of(builder, lane)->stream.just_launched;
    bool is_fresh = launch != NO_STEP && launch != builder->origin &&
                    start > time_of(graph, before) &&
                    start - time_of(graph, launch) <= USUAL_LATENCY_NS;
    *run = is_fresh ? MIN(*run + 1, STEADY_RUN) : 0;
    if (*run < STEADY_RUN || time_of(graph, launch) > time_of(graph, before))
        return launch;
    int64_t arrival = MAX(start - BACK_TO_BACK_NS, time_of(graph, before) + 1);
    return add_step(graph, (struct step){arrival, launch, launch, NO_ROW, lane, STEP_WORK});
}

/** A copy from pageable memory lets its call return once it is staged, which may be early. */
static void hold_call(struct file_builder *builder, uint32_t call, uint32_t step, int64_t start)
{
    struct graph *graph = builder->graph;
    uint32_t lane = lane_of_span(builder, builder->calls, call), before = graph->steps[step].before;
    int64_t returned = lane_time(builder, lane, builder->calls->end[call]);
    uint32_t awaited = time_of(graph, step) - returned <= (time_of(graph, step) - start) / 2 ? step
                       : time_of(graph, before) <= returned ? before
                                                            : NO_STEP;
    struct thread_state *thread = &state_of(builder, lane)->thread;
    if (thread->call == call)
        thread->copy = join_steps(graph, thread->copy, awaited, false);
}

void add_work(struct file_builder *builder, struct work work, bool is_collective)
{
    struct graph *graph = builder->graph;
    const struct spans *spans = trace_kind(builder->trace, work.kind);
    uint32_t lane = lane_of_span(builder, spans, work.row),
             call = builder->file->launches[work.kind][work.row];
    int64_t start = lane_time(builder, lane, spans->start[work.row]);
    bool blocks = call != NO_ROW &&
                  work_blocks_call(spans, work.row, builder->natures[builder->calls->name[call]]);
    uint32_t launch = call == NO_ROW ? NO_STEP : add_launch(builder, call, lane, start, blocks);

    struct lane_state *state = state_of(builder, lane);
    struct stream_state *stream = &state->stream;
    /* An event that is complete only after the work starts was matched wrongly. */
    if (state->tail != stream->last_work &&
        time_of(graph, state->tail) > MAX(start, time_of(graph, stream->last_work))) {
        state->tail = stream->last_work;
        stream->wait_limit = graph->count;
    }
    uint32_t before = stream_frontier(builder, lane, start);
    launch = blocks ? launch : add_travel(builder, lane, launch, before, start);
    int64_t end = MAX(lane_time(builder, lane, spans->end[work.row]), time_of(graph, before));
    struct step step = {is_collective ? MAX(start, time_of(graph, before)) : end,
                        before,
                        launch == NO_STEP ? before : launch,
                        work.row,
                        lane,
                        STEP_WORK + work.kind};
    uint32_t first = add_step(graph, step), last = first;
    if (stream->wait_limit || start - step_own_time(graph, &step).start > USUAL_LATENCY_NS)
        g_array_append_vals(
            builder->open_waits,
            &(struct open_wait){first, stream->wait_limit ?: NO_STEP, stream->wait_limit != 0}, 1);
    if (is_collective) {
        last = add_step(graph, (struct step){end, first, first, work.row, lane, step.sort});
        struct attendance attendance = {builder->origin, KIND_KERNEL, work.row, first, last};
        g_array_append_val(builder->attendances, attendance);
    }
    g_array_append_val(state->steps, last);
    stream->busy = add_saturating(stream->busy, end - start);
    builder->file->step_of_work[work.kind][work.row] = state->tail = stream->last_work = last;
    stream->wait_limit = 0;
    use_stream(builder, lane);

    if (blocks)
        hold_call(builder, call, last, start);
}
