/* One thread waits while another works, as PyTorch's main thread does for the autograd thread. */
#include "analysis/path/builder.h"

#include "analysis/ranges/nesting.h"

#include <string.h>

/** A turn is this many steps in a row. Independent threads mix theirs more finely. */
enum { MIN_TURN = 3 };

void watch_for_handover(struct file_builder *builder, uint32_t lane, uint32_t step)
{
    const struct graph *graph = builder->graph;
    struct process_state *process = process_of(builder, lane);
    struct lane_state *state = state_of(builder, lane);
    struct resumption resumption = {step, process->last_thread_step, state->steps->len,
                                    process->thread_steps - state->thread.process_steps};
    process->last_thread_step = step;
    state->thread.process_steps = ++process->thread_steps;
    g_array_append_val(state->steps, step);
    if (resumption.missed &&
        interval_length(step_own_time(graph, &graph->steps[step])) >= WAKING_NS)
        g_array_append_val(builder->resumptions, resumption);
}

/** By process: its main thread, and the other that has the most steps. Either may be NO_KEY. */
struct partners {
    uint32_t lead, helper;
};

static struct partners *find_partners(const struct file_builder *builder)
{
    struct partners *all = memset(g_new(struct partners, builder->processes.count + 1), 0xff,
                                  builder->processes.count * sizeof *all);
    for (uint32_t number = builder->first_lane; number < end_of_lanes(builder); number++) {
        const struct lane *lane = graph_lane(builder->graph, number);
        const struct lane_state *state = state_of(builder, number);
        struct partners *own = &all[state->process];
        if (lane->is_stream || state->thread.last_stream == NO_KEY)
            continue;
        if (lane->tid == lane->pid)
            own->lead = number;
        else if (own->helper == NO_KEY ||
                 state->steps->len > state_of(builder, own->helper)->steps->len)
            own->helper = number;
    }
    return all;
}

static uint32_t step_at(const struct file_builder *builder, uint32_t lane, size_t position)
{
    const GArray *steps = state_of(builder, lane)->steps;
    return g_array_index(steps, uint32_t, MIN(position, steps->len - 1));
}

/** The other thread's last step during the silence; or NO_STEP. `is_turn` says whether they take
 * turns. */
static uint32_t last_step_of(const struct file_builder *builder,
                             const struct resumption *resumption, uint32_t other, size_t fewest,
                             bool *is_turn)
{
    const struct graph *graph = builder->graph;
    const struct step *waiter = &graph->steps[resumption->step];
    *is_turn = false;
    if (other == NO_KEY || other == waiter->lane)
        return NO_STEP;
    size_t silent_from = count_steps_by(builder, other, time_of(graph, waiter->before), NO_STEP),
           until = count_steps_by(builder, other, waiter->time, NO_STEP);
    if (until <= silent_from)
        return NO_STEP;
    bool keeps_still =
        until == state_of(builder, other)->steps->len ||
        time_of(graph, step_at(builder, other, until)) >
            time_of(graph, step_at(builder, waiter->lane, resumption->position + MIN_TURN - 1));
    *is_turn = keeps_still && until - silent_from >= fewest;
    return step_at(builder, other, until - 1);
}

/** Sets whom it most likely waited for, if it waited. False if there is no such thread. */
static bool choose_source(const struct file_builder *builder, const struct partners *partners,
                          struct resumption *resumption)
{
    const struct graph *graph = builder->graph;
    const struct step *waiter = &graph->steps[resumption->step];
    const struct partners *own = &partners[state_of(builder, waiter->lane)->process];
    uint32_t latest = graph->steps[resumption->source].lane;
    bool is_lead = waiter->lane == own->lead, is_first = waiter->before == builder->origin;
    uint32_t partner = last_step_of(builder, resumption, is_lead ? own->helper : own->lead,
                                    MIN_TURN, &resumption->took_turn);
    resumption->source = partner;
    if (resumption->took_turn)
        return true;

    /* A thread that never launches only looks on, or prepares memory. */
    if (is_first || state_of(builder, latest)->thread.last_stream != NO_KEY)
        resumption->source =
            last_step_of(builder, resumption, latest, resumption->missed >= MIN_TURN ? 1 : MIN_TURN,
                         &resumption->took_turn);
    if (resumption->took_turn && (is_lead || partner == NO_STEP))
        return true;
    resumption->took_turn = false;
    resumption->follows_lead = !is_lead && partner != NO_STEP &&
                               waiter->time - time_of(graph, waiter->before) >= MAX_LATENCY_NS;
    resumption->source = resumption->follows_lead ? partner : resumption->source;
    return resumption->source != NO_STEP &&
           (resumption->follows_lead || is_first || trace_count(builder->trace, BIT(KIND_OSRT)));
}

struct thread_evidence {
    struct nesting *calls, *os_calls, *on_core, *ranges;
    struct keys traced; /* (kind, pid, tid) that have such spans; the tid is NO_VALUE for any */
};

static void thread_evidence_deinit(struct thread_evidence *evidence)
{
    nesting_destroy(evidence->calls);
    nesting_destroy(evidence->os_calls);
    nesting_destroy(evidence->on_core);
    nesting_destroy(evidence->ranges);
    keys_deinit(&evidence->traced);
}

static struct thread_evidence thread_evidence_init(const struct file_builder *builder)
{
    struct trace *trace = builder->trace;
    local(intervals) near = {0};
    for (size_t i = 0; i < builder->resumptions->len; i++) {
        const struct resumption *own = &g_array_index(builder->resumptions, struct resumption, i);
        int64_t time = time_of(builder->graph, own->source) - builder->file->offset;
        intervals_add(&near, (struct interval){time, time + 1});
    }
    intervals_finish(&near);
    struct thread_evidence evidence = {
        nesting_create_deep(trace, KIND_API, ANY_STYLE, &near),
        nesting_create_deep(trace, KIND_OSRT, ANY_STYLE, &near),
        nesting_create_deep(trace, KIND_CPU, ANY_STYLE, &near),
        nesting_create_deep(trace, KIND_NVTX, BIT(STYLE_PUSH_POP), &near),
        {3}};
    for (const size_t *kind = (const size_t[]){KIND_OSRT, KIND_CPU, KIND_NVTX, 0}; *kind; kind++) {
        const GArray *tracks = trace_kind(trace, *kind)->tracks;
        for (size_t i = 0; i < tracks->len; i++) {
            const struct track *track = trace_track(trace, g_array_index(tracks, uint32_t, i));
            keys_add(&evidence.traced, KEY(*kind, track->pid, NO_VALUE));
            keys_add(&evidence.traced, KEY(*kind, track->pid, track->tid));
        }
    }
    return evidence;
}

static bool has_spans(const struct thread_evidence *evidence, size_t kind, int64_t pid, int64_t tid)
{
    return keys_find(&evidence->traced, KEY(kind, pid, tid)) != NO_KEY;
}

enum evidence { WAS_BUSY, MAY_HAVE_WAITED, WAITED };

static enum evidence judge_os_call(const char *call, const struct resumption *resumption)
{
    static const char *const for_threads[] = {"cond", "futex",   "sem_",  "mutex",
                                              "join", "barrier", "rwlock"};
    static const char *const for_anything[] = {"select", "poll", "sleep"};
    for (size_t i = 0; i < G_N_ELEMENTS(for_threads); i++)
        if (strstr(call, for_threads[i]))
            return resumption->took_turn ? WAITED : MAY_HAVE_WAITED;
    for (size_t i = 0; resumption->took_turn && i < G_N_ELEMENTS(for_anything); i++)
        if (strstr(call, for_anything[i]))
            return MAY_HAVE_WAITED;
    return WAS_BUSY;
}

/** By what the thread was doing at the other's last step. */
static enum evidence judge(const struct file_builder *builder,
                           const struct thread_evidence *evidence,
                           const struct resumption *resumption)
{
    const struct step *waiter = &builder->graph->steps[resumption->step];
    const struct lane *lane = graph_lane(builder->graph, waiter->lane);
    int64_t time = time_of(builder->graph, resumption->source) - lane->shift;
    struct interval moment = {time, time};
    if (nesting_innermost(evidence->calls, lane->pid, lane->tid, moment) != NO_ROW)
        return WAS_BUSY;
    uint32_t asleep = nesting_innermost(evidence->os_calls, lane->pid, lane->tid, moment);
    if (asleep != NO_ROW)
        return judge_os_call(
            trace_text(builder->trace,
                       evidence->os_calls->spans->name[evidence->os_calls->row[asleep]]),
            resumption);
    if (nesting_innermost(evidence->on_core, lane->pid, lane->tid, moment) != NO_ROW)
        return WAS_BUSY;
    bool is_off_core = has_spans(evidence, KIND_CPU, lane->pid, lane->tid),
         has_range = nesting_innermost(evidence->ranges, lane->pid, lane->tid, moment) != NO_ROW;
    if (resumption->took_turn && is_off_core)
        return WAITED;
    if (waiter->before == builder->origin && lane->tid != lane->pid && !has_range)
        return MAY_HAVE_WAITED;
    bool is_possible = is_off_core || !has_spans(evidence, KIND_OSRT, lane->pid, NO_VALUE);
    return is_possible && (resumption->took_turn || (resumption->follows_lead && !has_range))
               ? MAY_HAVE_WAITED
               : WAS_BUSY;
}

static void lend_ranges(const struct graph *graph, const struct thread_evidence *evidence,
                        uint32_t from, uint32_t to)
{
    struct lane *lender = graph_lane(graph, from), *borrower = graph_lane(graph, to);
    if (borrower->lender == NO_KEY && borrower->tid != borrower->pid &&
        has_spans(evidence, KIND_NVTX, lender->pid, lender->tid))
        borrower->lender = from;
}

void infer_handovers(struct file_builder *builder)
{
    struct graph *graph = builder->graph;
    struct resumption *all = (struct resumption *)builder->resumptions->data;
    g_autofree struct partners *partners = find_partners(builder);
    size_t count = 0;
    for (size_t i = 0; i < builder->resumptions->len; i++)
        if (choose_source(builder, partners, &all[i]))
            all[count++] = all[i];
    if (!g_array_set_size(builder->resumptions, count)->len)
        return;
    local(thread_evidence) evidence = thread_evidence_init(builder);
    for (const struct resumption *own = all; own < all + count; own++) {
        struct step waiter = graph->steps[own->step], source = graph->steps[own->source];
        enum evidence verdict = judge(builder, &evidence, own);
        if (verdict == WAS_BUSY)
            continue;
        graph->steps[own->step].is_confirmed = verdict == WAITED && waiter.other == waiter.before;
        add_wait(graph, own->step, own->source, true);
        if (own->took_turn) {
            lend_ranges(graph, &evidence, source.lane, waiter.lane);
            lend_ranges(graph, &evidence, waiter.lane, source.lane);
        }
    }
}
