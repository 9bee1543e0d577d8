/* Waits for GPU work that the capture does not state, but that timing shows. */
#include "analysis/path/builder.h"

enum { BACK_TO_BACK_NS = 5000 };

uint32_t last_work_of_process(const struct file_builder *builder, uint32_t lane, int64_t time,
                              uint32_t limit)
{
    uint32_t best = NO_STEP, other = process_of(builder, lane)->recent_stream;
    for (int i = 0; i < MAX_SEARCHED_STREAMS && other != NO_KEY;
         i++, other = state_of(builder, other)->stream.less_recent) {
        uint32_t step = other == lane ? NO_STEP : last_work_by(builder, other, time, limit);
        if (step != NO_STEP &&
            (best == NO_STEP || time_of(builder->graph, step) > time_of(builder->graph, best)))
            best = step;
    }
    return best;
}

/** The same for the streams of other processes on its GPU. */
static uint32_t last_work_of_neighbours(const struct file_builder *builder, uint32_t lane,
                                        int64_t time)
{
    const struct graph *graph = builder->graph;
    uint32_t best = NO_STEP;
    for (uint32_t i = 0; i < MIN(builder->processes.count, MAX_SEARCHED_STREAMS); i++) {
        uint32_t other =
            ((struct process_state *)keys_value(&builder->processes, i))->recent_stream;
        if (other == NO_KEY || i == state_of(builder, lane)->process ||
            graph_lane(graph, other)->gpu != graph_lane(graph, lane)->gpu)
            continue;
        for (int turn = 0; turn < 2; turn++) {
            uint32_t step = turn ? last_work_by(builder, other, time, NO_STEP)
                                 : last_work_of_process(builder, other, time, NO_STEP);
            if (step != NO_STEP && (best == NO_STEP || time_of(graph, step) > time_of(graph, best)))
                best = step;
        }
    }
    return best;
}

static bool ends_just_before(const struct graph *graph, uint32_t work, struct interval lag)
{
    return work != NO_STEP && time_of(graph, work) > lag.start &&
           lag.end - time_of(graph, work) <= MAX(WAKING_NS, interval_length(lag) / 50);
}

static struct interval latency_of(const struct graph *graph, uint32_t step)
{
    return (struct interval){step_own_time(graph, &graph->steps[step]).start,
                             step_work_start(graph, &graph->steps[step])};
}

/** Work waits for an event that was not traced, or for an engine or multiprocessors to be free. */
static void explain_late_work(struct file_builder *builder, struct open_wait wait)
{
    struct graph *graph = builder->graph;
    uint32_t lane = graph->steps[wait.step].lane;
    struct interval lag = latency_of(graph, wait.step);
    /* Work that follows at once was not held up by whatever else happened to end in between. */
    int64_t latest = interval_length(lag) > BACK_TO_BACK_NS ? lag.end : lag.start;
    uint32_t awaited =
        wait.is_certain ? last_work_of_process(builder, lane, latest, wait.limit) : NO_STEP;
    if (awaited != NO_STEP) {
        add_wait(graph, wait.step, awaited, true);
        lag = latency_of(graph, wait.step);
    }
    if (interval_length(lag) <= USUAL_LATENCY_NS)
        return;
    awaited = last_work_of_process(builder, lane, lag.end, NO_STEP);
    if (!ends_just_before(graph, awaited, lag))
        awaited = last_work_of_neighbours(builder, lane, lag.end);
    if (ends_just_before(graph, awaited, lag))
        add_wait(graph, wait.step, awaited, true);

    const struct step *step = &graph->steps[wait.step];
    bool has_launch = builder->file->launches[step->sort - STEP_WORK][step->row] != NO_ROW;
    lag = latency_of(graph, wait.step);
    graph->steps[wait.step].is_doubtful =
        interval_length(lag) >
        (has_launch && !lacks_work_during(builder, lane, lag) ? MAX_LATENCY_NS : USUAL_LATENCY_NS);
}

/** Whether the work was the last that its stream had been given before step `limit`. */
static bool drains_stream(const struct file_builder *builder, uint32_t work, uint32_t limit)
{
    return work == last_work_by(builder, builder->graph->steps[work].lane, INT64_MAX, limit);
}

/** Without the documentation's word, it must have ended just after a stream ran dry. A launch waits
 * only for room. */
static bool seems_to_wait(const struct file_builder *builder, struct open_wait wait,
                          uint32_t awaited)
{
    const struct graph *graph = builder->graph;
    const struct step *step = &graph->steps[wait.step];
    struct interval own = step_own_time(graph, step);
    if (awaited == NO_STEP || time_of(graph, awaited) <= own.start)
        return false;
    uint32_t name = step->row == NO_ROW ? 0 : builder->calls->name[step->row];
    struct call_nature nature = name ? builder->natures[name] : (struct call_nature){CALL_OTHER};
    bool drains = drains_stream(builder, awaited, wait.limit),
         is_close = ends_just_before(graph, awaited, own);
    if (nature.is_free && !nature.is_async)
        return drains;
    if (nature.effect == POLLS)
        return drains && is_close;
    return is_close &&
           (nature.category == CALL_LAUNCH || (drains && interval_length(own) > MAX_LATENCY_NS));
}

static uint32_t last_awaitable(const struct file_builder *builder, struct open_wait wait)
{
    const struct step *step = &builder->graph->steps[wait.step];
    return last_work_of_process(builder, step->lane, step->time, wait.limit);
}

static void explain_long_call(struct file_builder *builder, struct open_wait wait)
{
    struct graph *graph = builder->graph;
    uint32_t awaited = last_awaitable(builder, wait);
    if (wait.is_certain || seems_to_wait(builder, wait, awaited))
        add_wait(graph, wait.step, awaited, true);

    /* The first calls of a program also set CUDA up. */
    struct step *step = &graph->steps[wait.step];
    bool may_set_up = awaited == NO_STEP && step->time < builder->first_launch;
    struct interval own = step_own_time(graph, step);
    bool is_launch = step->row != NO_ROW &&
                     builder->natures[builder->calls->name[step->row]].category == CALL_LAUNCH;
    step->is_doubtful =
        (wait.is_certain && !may_set_up && interval_length(own) > MAX_LATENCY_NS) ||
        ((wait.is_certain || is_launch) && lacks_work_during(builder, step->lane, own));
}

static bool is_silence(const struct graph *graph, uint32_t step)
{
    return graph->steps[step].sort == STEP_THREAD && graph->steps[step].row == NO_ROW;
}

/** Whether a silence ends so soon after the GPU's work that chance would do it once in a thousand
 * times. */
static bool is_striking(const struct file_builder *builder, struct open_wait wait)
{
    struct interval own = step_own_time(builder->graph, &builder->graph->steps[wait.step]);
    uint32_t awaited = last_awaitable(builder, wait);
    return awaited != NO_STEP &&
           own.end - time_of(builder->graph, awaited) < interval_length(own) / 1000;
}

/** Otherwise it must be the thread's habit. */
static bool *find_silent_waiters(const struct file_builder *builder)
{
    enum { MIN_WAITS = 4 };
    const struct graph *graph = builder->graph;
    g_autofree size_t *all = g_new0(size_t, graph->lanes->len + 1),
                      *waits = g_new0(size_t, graph->lanes->len + 1);
    bool *has_habit = g_new0(bool, graph->lanes->len + 1);
    for (size_t i = 0; i < builder->open_waits->len; i++) {
        struct open_wait wait = g_array_index(builder->open_waits, struct open_wait, i);
        if (!is_silence(graph, wait.step))
            continue;
        uint32_t lane = graph->steps[wait.step].lane;
        all[lane]++;
        waits[lane] += seems_to_wait(builder, wait, last_awaitable(builder, wait));
        has_habit[lane] = waits[lane] >= MAX(MIN_WAITS, all[lane] / 3);
    }
    return has_habit;
}

void infer_waits(struct file_builder *builder)
{
    const struct graph *graph = builder->graph;
    g_autofree bool *waits_silently = find_silent_waiters(builder);
    for (size_t i = 0; i < builder->open_waits->len; i++) {
        struct open_wait wait = g_array_index(builder->open_waits, struct open_wait, i);
        if (graph->steps[wait.step].sort != STEP_THREAD)
            explain_late_work(builder, wait);
        else if (!is_silence(graph, wait.step) || waits_silently[graph->steps[wait.step].lane] ||
                 is_striking(builder, wait))
            explain_long_call(builder, wait);
    }
}
