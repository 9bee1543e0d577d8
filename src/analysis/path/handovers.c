/* One thread waits while another works, as PyTorch's main thread does for the autograd thread. */
#include "analysis/path/builder.h"

#include "analysis/ranges/nesting.h"

#include <string.h>

/** A turn is this many steps in a row. Independent threads mix theirs more finely. */
enum { MIN_TURN = 3 };

static void keep_resumption(struct file_builder *builder, struct thread_state *thread)
{
    struct resumption *resumption = &thread->resumption;
    const struct step *source = &builder->graph->steps[resumption->source];
    resumption->took_turn &= state_of(builder, source->lane)->tail == resumption->source;
    if (resumption->took_turn || resumption->is_first ||
        trace_count(builder->trace, BIT(KIND_OSRT)))
        g_array_append_val(builder->resumptions, *resumption);
    thread->steps_to_confirm = 0;
}

void watch_for_handover(struct file_builder *builder, uint32_t lane, uint32_t step)
{
    const struct graph *graph = builder->graph;
    struct process_state *process = process_of(builder, lane);
    struct thread_state *thread = &state_of(builder, lane)->thread;
    size_t missed = process->thread_steps - thread->process_steps;
    uint32_t source = process->last_thread_step;
    if (thread->steps_to_confirm && (missed || !--thread->steps_to_confirm))
        keep_resumption(builder, thread);
    process->last_thread_step = step;
    thread->process_steps = ++process->thread_steps;
    if (!missed)
        return;
    struct interval still = step_own_time(graph, &graph->steps[step]);
    if (interval_length(still) < WAKING_NS)
        return;
    thread->resumption = (struct resumption){
        step, source, graph->steps[step].before == builder->origin, missed >= MIN_TURN};
    thread->steps_to_confirm = MIN_TURN - 1;
}

struct thread_evidence {
    struct nesting *calls, *os_calls, *on_core;
    struct keys traced; /* (kind, pid, tid) that have such spans; the tid is NO_VALUE for any */
};

static void thread_evidence_deinit(struct thread_evidence *evidence)
{
    nesting_destroy(evidence->calls);
    nesting_destroy(evidence->os_calls);
    nesting_destroy(evidence->on_core);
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
    struct thread_evidence evidence = {nesting_create(trace, KIND_API, ANY_STYLE, &near),
                                       nesting_create(trace, KIND_OSRT, ANY_STYLE, &near),
                                       nesting_create(trace, KIND_CPU, ANY_STYLE, &near),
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

static bool waits_for_a_thread(const char *call)
{
    static const char *const words[] = {"cond", "futex",   "sem_", "mutex",
                                        "join", "barrier", "lock"};
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
        if (strstr(call, words[i]) && !strstr(call, "clock"))
            return true;
    return false;
}

enum evidence { WAS_BUSY, MAY_HAVE_WAITED, WAITED };

/** By what the thread was doing at the other's last step. */
static enum evidence judge(const struct file_builder *builder,
                           const struct thread_evidence *evidence,
                           const struct resumption *resumption)
{
    const struct graph *graph = builder->graph;
    const struct lane *lane = graph_lane(graph, graph->steps[resumption->step].lane);
    int64_t time = time_of(graph, resumption->source) - lane->shift;
    struct interval moment = {time, time};
    if (nesting_innermost(evidence->calls, lane->pid, lane->tid, moment) != NO_ROW)
        return WAS_BUSY;
    uint32_t asleep = nesting_innermost(evidence->os_calls, lane->pid, lane->tid, moment);
    if (asleep != NO_ROW) {
        uint32_t call = evidence->os_calls->spans->name[evidence->os_calls->row[asleep]];
        return !waits_for_a_thread(trace_text(builder->trace, call)) ? WAS_BUSY
               : resumption->took_turn                               ? WAITED
                                                                     : MAY_HAVE_WAITED;
    }
    if (nesting_innermost(evidence->on_core, lane->pid, lane->tid, moment) != NO_ROW)
        return WAS_BUSY;
    if (resumption->took_turn && has_spans(evidence, KIND_CPU, lane->pid, lane->tid))
        return WAITED;
    bool is_new = resumption->is_first && lane->tid != lane->pid;
    return is_new || (resumption->took_turn && !has_spans(evidence, KIND_OSRT, lane->pid, NO_VALUE))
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
    for (uint32_t lane = builder->first_lane; lane < end_of_lanes(builder); lane++)
        if (state_of(builder, lane)->thread.steps_to_confirm)
            keep_resumption(builder, &state_of(builder, lane)->thread);
    if (!builder->resumptions->len)
        return;
    local(thread_evidence) evidence = thread_evidence_init(builder);
    for (size_t i = 0; i < builder->resumptions->len; i++) {
        const struct resumption *own = &g_array_index(builder->resumptions, struct resumption, i);
        struct step waiter = graph->steps[own->step], source = graph->steps[own->source];
        /* A thread that never launches only looks on, or prepares memory. */
        bool matters =
            own->is_first || state_of(builder, source.lane)->thread.last_stream != NO_KEY;
        if (!matters || source.time > waiter.time || source.time <= time_of(graph, waiter.before))
            continue;
        enum evidence verdict = judge(builder, &evidence, own);
        if (verdict == WAS_BUSY)
            continue;
        graph->steps[own->step].is_confirmed = verdict == WAITED && waiter.other == waiter.before;
        add_wait(graph, own->step, own->source, true);
        lend_ranges(graph, &evidence, source.lane, waiter.lane);
        lend_ranges(graph, &evidence, waiter.lane, source.lane);
    }
}
