#include "analysis/iterations/delays.h"

#include "analysis/path/path.h"
#include "model/order.h"
#include "model/ranges.h"

#include <string.h>

struct explainer {
    struct selection *selection;
    const struct loop *loop;
    struct strings *names;
    struct graph *graph; /* NULL for a loop that is timed on the CPU */
    struct labeller *labeller;
    struct keys tallies; /* an iteration to its struct keys: (cause, source, name) to a time */
};

static void explainer_deinit(struct explainer *explainer)
{
    for (uint32_t i = 0; i < explainer->tallies.count; i++)
        keys_deinit(keys_value(&explainer->tallies, i));
    keys_deinit(&explainer->tallies);
    labeller_destroy(explainer->labeller);
    strings_destroy(explainer->names);
}

void need_delays(struct needs *needs)
{
    need_path(needs);
}

static void add_piece(void *tally, const struct piece *piece)
{
    struct activity activity = piece->activity;
    *(int64_t *)keys_at(tally, KEY(activity.cause, activity.source, activity.name)) +=
        interval_length(piece->time);
}

/** The time on the graph's axis, which corrects a GPU's clock. */
static struct interval time_in_graph(const struct explainer *explainer, size_t index, uint32_t *end)
{
    const struct graph *graph = explainer->graph;
    const struct iteration *iteration = &explainer->loop->iterations[index];
    struct work next =
        index + 1 < explainer->loop->count ? iteration[1].first : explainer->loop->last;
    *end = graph->files->step_of_work[next.kind][next.row];
    int64_t shift = *end == NO_STEP ? 0 : graph_lane(graph, graph->steps[*end].lane)->shift;
    return (struct interval){iteration->time.start + shift, iteration->time.end + shift};
}

/** Walks back from the work that ends the iteration. */
static void tally_path(struct explainer *explainer, size_t index, struct keys *tally)
{
    const struct graph *graph = explainer->graph;
    uint32_t at;
    struct interval rest = time_in_graph(explainer, index, &at);
    while (at != NO_STEP && graph->steps[at].sort != STEP_ORIGIN && rest.start < rest.end) {
        const struct step *step = &graph->steps[at];
        struct interval own = interval_clip(step_own_time(graph, step), rest);
        if (interval_length(own)) {
            label_step(explainer->labeller, step, own, add_piece, tally);
            rest.end = own.start;
        }
        at = graph->steps[step->other].time > graph->steps[step->before].time ? step->other
                                                                              : step->before;
    }
}

/** Without GPU work, all that is known is the time in each range. */
static void tally_ranges(struct explainer *explainer, size_t index, struct keys *tally)
{
    struct trace *trace = explainer->selection->trace;
    const struct spans *ranges = trace_spans(trace, KIND_NVTX);
    const uint32_t *order = order_by_start(trace, KIND_NVTX), *names = range_names(trace, true);
    struct interval time = explainer->loop->iterations[index].time;
    for (size_t i = count_started_before(ranges, order, ranges->count, time.start);
         i < ranges->count && ranges->start[row_at(order, i)] < time.end; i++) {
        uint32_t row = row_at(order, i);
        if (span_track(trace, ranges, row)->pid == explainer->loop->pid &&
            ranges->end[row] <= time.end)
            add_piece(tally, &(struct piece){
                                 .time = span_interval(ranges, row),
                                 {CAUSE_HOST, FROM_RANGES,
                                  strings_add(explainer->names, trace_text(trace, names[row]))}});
    }
}

static uint32_t tally_of(struct explainer *explainer, size_t index)
{
    uint32_t known = explainer->tallies.count,
             number = keys_add(&explainer->tallies, KEY((int64_t)index));
    if (number == known) {
        struct keys *tally = keys_value(&explainer->tallies, number);
        *tally = (struct keys){3, sizeof(int64_t)};
        (explainer->graph ? tally_path : tally_ranges)(explainer, index, tally);
    }
    return number;
}

static int64_t time_in(const struct keys *tally, const int64_t *activity)
{
    const int64_t *time = keys_lookup(tally, activity);
    return time ? *time : 0;
}

/** Of nested ranges that grew alike, the innermost says most. */
static bool explains_more(const struct explainer *explainer, int64_t growth, int64_t time,
                          int64_t best_growth, int64_t best_time)
{
    if (explainer->graph || ABS(growth - best_growth) > best_growth / 10)
        return growth > best_growth;
    return time < best_time;
}

static void compare_tallies(const struct explainer *explainer, const struct keys *longer,
                            const struct keys *shorter, struct delay *delay)
{
    int64_t by_cause[CAUSES] = {0}, best_time = 0;
    for (uint32_t i = 0; i < longer->count; i++)
        by_cause[keys_key(longer, i)[0]] += *(int64_t *)keys_value(longer, i);
    for (uint32_t i = 0; i < shorter->count; i++)
        by_cause[keys_key(shorter, i)[0]] -= *(int64_t *)keys_value(shorter, i);
    for (enum cause cause = 0; explainer->graph && cause < CAUSES; cause++)
        delay->cause = by_cause[cause] > by_cause[delay->cause] ? cause : delay->cause;
    const int64_t *best = NULL;
    for (uint32_t i = 0; i < longer->count; i++) {
        const int64_t *activity = keys_key(longer, i), time = time_in(longer, activity),
                      growth = time - time_in(shorter, activity);
        if (activity[0] == delay->cause && growth > 0 &&
            explains_more(explainer, growth, time, delay->of_activity, best_time)) {
            best = activity;
            best_time = time;
            delay->of_activity = growth;
        }
    }
    delay->of_cause = explainer->graph ? by_cause[delay->cause] : delay->of_activity;
    delay->source = best ? best[1] : FROM_NOTHING;
    delay->name = best ? g_strdup(strings_get(explainer->names, best[2])) : NULL;
}

void explain_delays(struct selection *selection, const struct loop *loop, struct delay *delays,
                    size_t count)
{
    local(intervals) near = {0};
    local(explainer)
        explainer = {selection, loop, strings_create(), .tallies = {1, sizeof(struct keys)}};
    if (count && loop->iterations->first.row != NO_ROW) {
        explainer.graph = path_of(selection)->graph;
        uint32_t step;
        for (size_t i = 0; i < count; i++) {
            intervals_add(&near, time_in_graph(&explainer, delays[i].iteration, &step));
            intervals_add(&near, time_in_graph(&explainer, delays[i].usual, &step));
        }
        intervals_finish(&near);
        explainer.labeller = labeller_create(explainer.graph, explainer.names, &near);
    }
    for (size_t i = 0; i < count; i++) {
        struct delay *delay = &delays[i];
        uint32_t own = tally_of(&explainer, delay->iteration),
                 usual = tally_of(&explainer, delay->usual);
        bool is_slow = interval_length(loop->iterations[delay->iteration].time) >
                       interval_length(loop->iterations[delay->usual].time);
        delay->cause = CAUSE_HOST;
        compare_tallies(&explainer, keys_value(&explainer.tallies, is_slow ? own : usual),
                        keys_value(&explainer.tallies, is_slow ? usual : own), delay);
    }
}
