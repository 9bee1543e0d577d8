/* The threads and streams of one file. */
#include "analysis/path/builder.h"

void lanes_init(struct file_builder *builder)
{
    builder->first_lane = builder->graph->lanes->len;
    builder->lanes = (struct keys){4, sizeof(struct lane_state)};
    builder->lane_of_track = g_new0(uint32_t, builder->trace->tracks.count + 1);
    builder->processes = (struct keys){1, sizeof(struct process_state)};
    builder->streams = (struct keys){3, sizeof(uint32_t)};
    builder->stream_sorts = (struct keys){2, sizeof(int64_t)};
    builder->null_streams = (struct keys){2, sizeof(int64_t)};

    const struct records *streams = trace_records(builder->trace, RECORDS_STREAMS),
                         *contexts = trace_records(builder->trace, RECORDS_CONTEXTS);
    for (size_t row = 0; row < streams->count; row++) {
        int64_t *const *field = streams->field, pid = field[STREAM_PID][row];
        *(int64_t *)keys_at(&builder->stream_sorts, KEY(pid, field[STREAM_ID][row])) =
            field[STREAM_SORT][row];
        if (field[STREAM_SORT][row] == STREAM_NULL)
            *(int64_t *)keys_at(&builder->null_streams, KEY(pid, field[STREAM_CONTEXT][row])) =
                field[STREAM_ID][row];
    }
    for (size_t row = 0; row < contexts->count; row++)
        *(int64_t *)keys_at(&builder->null_streams, KEY(contexts->field[CONTEXT_PID][row],
                                                        contexts->field[CONTEXT_ID][row])) =
            contexts->field[CONTEXT_NULL_STREAM][row];
}

void lanes_deinit(struct file_builder *builder)
{
    for (uint32_t lane = builder->first_lane; lane < end_of_lanes(builder); lane++)
        g_clear_pointer(&state_of(builder, lane)->steps, g_array_unref);
    keys_deinit(&builder->lanes);
    keys_deinit(&builder->processes);
    keys_deinit(&builder->streams);
    keys_deinit(&builder->stream_sorts);
    keys_deinit(&builder->null_streams);
    g_free(builder->lane_of_track);
}

static uint32_t process_number(struct file_builder *builder, int64_t pid)
{
    uint32_t count = builder->processes.count, number = keys_add(&builder->processes, &pid);
    if (number == count)
        *(struct process_state *)keys_value(&builder->processes, number) =
            (struct process_state){NO_KEY, NO_STEP};
    return number;
}

/** Returns whether it is new. */
static bool find_lane(struct file_builder *builder, struct lane lane, uint32_t *number)
{
    const int64_t *key = KEY(lane.pid, lane.is_stream ? -1 : lane.tid, lane.gpu, lane.stream);
    uint32_t known = keys_find(&builder->lanes, key);
    if (known == NO_KEY && end_of_lanes(builder) == MAX_LANES) {
        if (!builder->trace->error)
            error_set(&builder->trace->error, ERROR_INPUT,
                      "it has more than the limit of %d threads and streams", MAX_LANES);
        known = 0;
    }
    *number = builder->first_lane + (known == NO_KEY ? keys_add(&builder->lanes, key) : known);
    if (known != NO_KEY)
        return false;
    lane.file = builder->origin;
    lane.shift = builder->file->offset;
    lane.lender = NO_KEY;
    g_array_append_val(builder->graph->lanes, lane);
    *state_of(builder, *number) = (struct lane_state){
        builder->origin,
        process_number(builder, lane.pid),
        g_array_new(FALSE, FALSE, sizeof(uint32_t)),
        {builder->origin, 0, INT64_MIN, NO_STEP, .null_lane = NO_KEY, NO_KEY, NO_KEY},
        {NO_ROW, NO_STEP, NO_KEY, NO_STEP, NO_STEP, INT64_MIN, .last_call_end = INT64_MAX,
         NO_STEP}};
    return true;
}

uint32_t lane_of_thread(struct file_builder *builder, int64_t pid, int64_t tid)
{
    uint32_t lane;
    find_lane(builder, (struct lane){0, pid, tid, NO_VALUE, NO_VALUE, NO_VALUE}, &lane);
    return lane;
}

static uint32_t add_stream(struct file_builder *builder, int64_t pid, int64_t gpu, int64_t context,
                           int64_t stream)
{
    uint32_t lane;
    if (!find_lane(builder, (struct lane){0, pid, NO_VALUE, gpu, context, stream, true}, &lane))
        return lane;
    uint32_t *known = keys_at(&builder->streams, KEY(pid, context, stream));
    *known = *known ?: lane + 1;
    const int64_t *null = keys_lookup(&builder->null_streams, KEY(pid, context)),
                  *sort = keys_lookup(&builder->stream_sorts, KEY(pid, stream));
    state_of(builder, lane)->stream.is_null = null && *null == stream;
    if (null && *null != stream && sort && *sort == STREAM_BLOCKING) {
        uint32_t null_lane = gpu == NO_VALUE ? lane_of_stream(builder, pid, context, *null)
                                             : add_stream(builder, pid, gpu, context, *null);
        state_of(builder, lane)->stream.null_lane = null_lane;
    }
    return lane;
}

uint32_t lane_of_stream(struct file_builder *builder, int64_t pid, int64_t context, int64_t stream)
{
    const uint32_t *known = keys_lookup(&builder->streams, KEY(pid, context, stream));
    return known ? *known - 1 : add_stream(builder, pid, NO_VALUE, context, stream);
}

uint32_t lane_of_span(struct file_builder *builder, const struct spans *spans, size_t row)
{
    uint32_t *known = &builder->lane_of_track[spans->track[row]];
    if (G_UNLIKELY(!*known)) {
        const struct track *track = span_track(builder->trace, spans, row);
        *known = 1 + (spans->kind < GPU_KINDS ? add_stream(builder, track->pid, track->gpu,
                                                           track->context, track->stream)
                                              : lane_of_thread(builder, track->pid, track->tid));
    }
    return *known - 1;
}

void use_stream(struct file_builder *builder, uint32_t lane)
{
    struct process_state *process = process_of(builder, lane);
    struct stream_state *stream = &state_of(builder, lane)->stream;
    if (process->recent_stream == lane)
        return;
    if (stream->more_recent != NO_KEY)
        state_of(builder, stream->more_recent)->stream.less_recent = stream->less_recent;
    if (stream->less_recent != NO_KEY)
        state_of(builder, stream->less_recent)->stream.more_recent = stream->more_recent;
    if (process->recent_stream != NO_KEY)
        state_of(builder, process->recent_stream)->stream.more_recent = lane;
    stream->less_recent = process->recent_stream;
    stream->more_recent = NO_KEY;
    process->recent_stream = lane;
}

size_t count_steps_by(const struct file_builder *builder, uint32_t lane, int64_t time,
                      uint32_t limit)
{
    const GArray *steps = state_of(builder, lane)->steps;
    size_t low = 0, high = steps->len;
    while (low < high) {
        size_t middle = (low + high) / 2;
        uint32_t step = g_array_index(steps, uint32_t, middle);
        if (step < limit && time_of(builder->graph, step) <= time)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

uint32_t last_work_by(const struct file_builder *builder, uint32_t lane, int64_t time,
                      uint32_t limit)
{
    size_t count = count_steps_by(builder, lane, time, limit);
    return count ? g_array_index(state_of(builder, lane)->steps, uint32_t, count - 1) : NO_STEP;
}

uint32_t add_thread_step(struct file_builder *builder, uint32_t lane, int64_t time, uint32_t call)
{
    struct graph *graph = builder->graph;
    struct lane_state *state = state_of(builder, lane);
    uint32_t before = state->tail;
    state->tail =
        add_step(graph, (struct step){MAX(lane_time(builder, lane, time), time_of(graph, before)),
                                      before, before, call, lane, STEP_THREAD});
    watch_for_handover(builder, lane, state->tail);
    return state->tail;
}
