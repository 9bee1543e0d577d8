/* What ends the window: the last GPU work, or else the thread that was active last. */
#include "analysis/path/builder.h"

#include <stdlib.h>

static bool is_selected(const struct file_builder *builder, uint32_t number)
{
    const struct lane *lane = graph_lane(builder->graph, number);
    const struct selection *selection = builder->file->selection;
    struct track track = {lane->pid, lane->tid, lane->gpu, NO_VALUE, lane->context, lane->stream};
    if (lane->is_stream) {
        for (size_t kind = 0; kind < GPU_KINDS; kind++)
            if (selection_has_track(selection, kind, &track, SELECT_LENIENT))
                return !selection->selector->numbers[BY_TID]->len;
        return false;
    }
    /* Where GPUs or streams are chosen, a thread counts through the work that it launches. */
    uint32_t stream = state_of(builder, number)->thread.last_stream;
    if (selection->selector->numbers[BY_GPU]->len || selection->selector->numbers[BY_STREAM]->len)
        return stream != NO_KEY && is_selected(builder, stream);
    return selection_has_track(selection, KIND_API, &track, SELECT_LENIENT) ||
           selection_has_track(selection, KIND_NVTX, &track, SELECT_LENIENT) ||
           (stream != NO_KEY && is_selected(builder, stream));
}

bool may_end_path(const struct selection *selection)
{
    const struct selector *selector = selection->selector;
    const uint64_t of_threads = BIT(KIND_API) | BIT(KIND_NVTX);
    bool is_by_work = selector->numbers[BY_GPU]->len || selector->numbers[BY_STREAM]->len,
         is_by_thread = selector->numbers[BY_TID]->len;
    if (!selector_names_places(selector))
        return true;
    uint64_t kinds = is_by_thread ? of_threads : GPU_KIND_BITS | (is_by_work ? 0 : of_threads);
    for (size_t kind = 0; kind < BUILTIN_KINDS; kind++) {
        const GArray *tracks = trace_kind(selection->trace, kind)->tracks;
        for (size_t i = 0; kinds & BIT(kind) && i < tracks->len; i++)
            if (selection_has_track(
                    selection, kind,
                    trace_track(selection->trace, g_array_index(tracks, uint32_t, i)),
                    SELECT_LENIENT))
                return true;
    }
    return false;
}

/** Gives every thread that calls CUDA a lane, and counts its ranges and MPI calls as activity. */
static void find_last_activity(struct file_builder *builder)
{
    struct trace *trace = builder->trace;
    struct interval hull = shifted(builder->file->hull, -builder->file->offset);
    for (size_t i = 0; i < builder->calls->tracks->len; i++) {
        const struct track *track =
            trace_track(trace, g_array_index(builder->calls->tracks, uint32_t, i));
        lane_of_thread(builder, track->pid, track->tid);
    }
    /* By track: how far into the window its spans reach. */
    g_autofree int64_t *reach = g_new0(int64_t, trace->tracks.count + 1);
    for (const size_t *kind = (const size_t[]){KIND_NVTX, KIND_MPI, 0}; *kind; kind++) {
        const struct spans *spans = trace_spans(trace, *kind);
        for (size_t row = 0; row < spans->count; row++)
            if (spans->start[row] < hull.end)
                reach[spans->track[row]] =
                    MAX(reach[spans->track[row]], MIN(spans->end[row], hull.end) - hull.start);
    }
    for (uint32_t number = 0; number < trace->tracks.count; number++) {
        const struct track *track = trace_track(trace, number);
        struct lane_state *state =
            keys_lookup(&builder->lanes, KEY(track->pid, track->tid, NO_VALUE, NO_VALUE));
        if (state && reach[number])
            state->thread.last_activity =
                MAX(state->thread.last_activity, hull.start + reach[number]);
    }
}

/** Positive if thread `a` is the better one to end the window. */
static int compare_threads(const struct file_builder *builder, uint32_t a, uint32_t b, bool is_cut)
{
    const struct lane_state *first = state_of(builder, a), *second = state_of(builder, b);
    const struct lane *one = graph_lane(builder->graph, a), *other = graph_lane(builder->graph, b);
    bool launches[] = {first->thread.last_stream != NO_KEY, second->thread.last_stream != NO_KEY};
    /* A helper that is still at work just after the main thread is not what the program waits for.
     */
    bool is_close = llabs(MAX(first->thread.last_activity, INT64_MIN / 4) -
                          MAX(second->thread.last_activity, INT64_MIN / 4)) <
                    interval_length(builder->file->hull) / 50;
    return (is_cut ? launches[0] - launches[1] : 0)
               ?: (one->pid == other->pid && is_close ? (one->tid == one->pid) - (other->tid == other->pid) : 0)
               ?: compare_integers(first->thread.last_activity, second->thread.last_activity)
               ?: compare_integers(time_of(builder->graph, first->tail),
                                   time_of(builder->graph, second->tail))
               ?: (one->tid == one->pid) - (other->tid == other->pid)
               ?: compare_integers(other->pid, one->pid)
               ?: compare_integers(other->tid, one->tid);
}

/** Of work that ends together, that of the busier stream, unless it runs all along and so holds up
 * nothing. */
static bool is_later_work(const struct file_builder *builder, uint32_t a, uint32_t b)
{
    const struct graph *graph = builder->graph;
    if (b == NO_STEP || time_of(graph, a) != time_of(graph, b))
        return b == NO_STEP || time_of(graph, a) > time_of(graph, b);
    const struct lane_state *first = state_of(builder, graph->steps[a].lane),
                            *second = state_of(builder, graph->steps[b].lane);
    return ((first->steps->len > 1) - (second->steps->len > 1)
                ?: compare_integers(first->stream.busy, second->stream.busy)) > 0;
}

struct ending {
    uint32_t thread, work; /* a lane and a step, or NO_KEY */
    uint32_t rest;         /* all that must be over too */
};

static struct ending survey_lanes(struct file_builder *builder, bool is_cut)
{
    struct graph *graph = builder->graph;
    struct ending ending = {NO_KEY, NO_STEP, builder->origin};
    for (uint32_t lane = builder->first_lane; lane < end_of_lanes(builder); lane++) {
        const struct lane_state *state = state_of(builder, lane);
        if (!is_selected(builder, lane))
            continue;
        if (graph_lane(graph, lane)->is_stream && state->steps->len) {
            uint32_t work = state->stream.last_work;
            ending.rest = join_steps(graph, ending.rest, work, false);
            ending.work = is_later_work(builder, work, ending.work) ? work : ending.work;
        } else if (!graph_lane(graph, lane)->is_stream &&
                   (ending.thread == NO_KEY ||
                    compare_threads(builder, lane, ending.thread, is_cut) > 0)) {
            ending.thread = lane;
        }
    }
    return ending;
}

/** Where the capture ends, the other threads that launch or meet must finish as well. */
static void add_other_threads(struct file_builder *builder, struct ending *ending)
{
    for (uint32_t lane = builder->first_lane; lane < end_of_lanes(builder); lane++) {
        const struct thread_state *thread = &state_of(builder, lane)->thread;
        if ((thread->last_stream == NO_KEY && thread->arrival == NO_STEP) ||
            lane == ending->thread || !is_selected(builder, lane))
            continue;
        uint32_t before = state_of(builder, lane)->tail;
        int64_t time =
            MAX(lane_time(builder, lane, thread->last_activity), time_of(builder->graph, before));
        uint32_t step = add_step(builder->graph,
                                 (struct step){time, before, before, NO_ROW, lane, STEP_THREAD});
        ending->rest = join_steps(builder->graph, ending->rest, step, false);
    }
}

uint32_t add_ending(struct file_builder *builder)
{
    struct graph *graph = builder->graph;
    int64_t end = builder->file->hull.end, offset = builder->file->offset;
    bool is_cut = end - offset < trace_extent(builder->trace).end;
    find_last_activity(builder);
    struct ending ending = survey_lanes(builder, is_cut);
    if (!is_cut)
        add_other_threads(builder, &ending);

    /* A cut can fall between two operations of a busy GPU, while the thread runs far ahead. */
    int64_t work_end = ending.work == NO_STEP ? INT64_MIN : time_of(graph, ending.work);
    uint32_t tail =
        ending.thread == NO_KEY ? builder->origin : state_of(builder, ending.thread)->tail;
    bool ends_with_work =
        ending.work != NO_STEP &&
        (ending.thread == NO_KEY || work_end == end ||
         (is_cut && end - work_end <= WAKING_NS && time_of(graph, tail) <= work_end));
    uint32_t last;
    if (ends_with_work || ending.thread == NO_KEY) {
        uint32_t before = ends_with_work ? ending.work : builder->origin,
                 lane = ends_with_work ? graph->steps[before].lane
                                       : lane_of_stream(builder, NO_VALUE, NO_VALUE, NO_VALUE);
        last =
            add_step(graph, (struct step){end, before, before, NO_ROW, lane, STEP_WORK,
                                          .is_doubtful = end - time_of(graph, before) > WAKING_NS});
        if (ending.thread != NO_KEY && !is_cut) {
            ending.thread = NO_KEY;
            add_other_threads(builder, &ending);
        }
    } else {
        last = add_thread_step(builder, ending.thread, end - offset, NO_ROW);
    }
    return join_steps(graph, last, ending.rest, false);
}
