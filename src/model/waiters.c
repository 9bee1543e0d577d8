#include "model/waiters.h"

#include "base/intervals.h"
#include "model/launches.h"

#include <string.h>

enum {
    LEAST_STINT = 4,    /* launches; fewer fit between two calls of a busy thread by chance */
    STRAY_PERCENT = 10, /* of a helper's launches, at most, may look independent */
};

/** The one thread of a process whose ranges others may work for. */
struct waiter {
    int64_t tid;
    struct interval ids;    /* bounds of the correlation ids of the process's work in view */
    struct intervals calls; /* when it was in a CUDA call */
    bool has_candidates;
};

/** Any other thread of that process that calls CUDA. */
struct other_thread {
    struct waiter *waiter;
    GArray *launches; /* their int64_t starts */
    struct interval hull;
    bool is_autograd, shares_stream;
    bool is_at_work_meanwhile; /* one of its ranges is open while the waiter begins a call */
    GArray *stints;            /* of struct stint, by time */
    size_t concurrent;         /* launches during a call of the waiter */
};

/** A candidate's launches between two calls of the waiter. */
struct stint {
    int64_t first, last;
    size_t launches;
    bool is_crossed; /* the waiter began or ended a range meanwhile, so it was not waiting */
};

struct waiter_search {
    struct trace *trace;
    struct interval view;
    struct keys waiters;    /* by pid */
    struct keys candidates; /* by (pid, tid) */
    /* By track, for the threads' own tracks; otherwise NULL. */
    struct waiter **waiter_at;
    struct other_thread **candidate_at;
};

static const struct track *nth_track(const struct trace *trace, const struct spans *spans, size_t i)
{
    return trace_track(trace, g_array_index(spans->tracks, uint32_t, i));
}

static bool is_named_autograd(struct trace *trace, const struct track *thread)
{
    return g_str_has_prefix(trace_thread_name(trace, thread->pid, thread->tid), "pt_autograd");
}

/** Of the threads with both ranges and CUDA calls: the main one, or else the oldest. */
static void choose_waiters(struct waiter_search *search)
{
    struct trace *trace = search->trace;
    const struct spans *calls = trace_spans(trace, KIND_API),
                       *ranges = trace_spans(trace, KIND_NVTX);
    local(keys) ranged = {2};
    for (size_t i = 0; i < ranges->tracks->len; i++) {
        const struct track *track = nth_track(trace, ranges, i);
        if (track->style != STYLE_MARK)
            keys_add(&ranged, KEY(track->pid, track->tid));
    }
    for (size_t i = 0; i < calls->tracks->len; i++) {
        const struct track *track = nth_track(trace, calls, i);
        if (keys_find(&ranged, KEY(track->pid, track->tid)) == NO_KEY ||
            is_named_autograd(trace, track))
            continue;
        const struct waiter *known = keys_lookup(&search->waiters, &track->pid);
        if (!known || track->tid == track->pid ||
            (known->tid != track->pid && track->tid < known->tid))
            *(struct waiter *)keys_at(&search->waiters, &track->pid) =
                (struct waiter){track->tid, {INT64_MAX, INT64_MIN}};
    }
}

/** A thread that was given a name of its own, such as a data loader's, has a job of its own. */
static void choose_candidates(struct waiter_search *search)
{
    struct trace *trace = search->trace;
    const struct spans *calls = trace_spans(trace, KIND_API);
    for (size_t i = 0; i < calls->tracks->len; i++) {
        const struct track *track = nth_track(trace, calls, i);
        struct waiter *waiter = keys_lookup(&search->waiters, &track->pid);
        if (!waiter || track->tid == waiter->tid || track->tid == track->pid ||
            keys_lookup(&search->candidates, KEY(track->pid, track->tid)))
            continue;
        const char *name = trace_thread_name(trace, track->pid, track->tid);
        bool is_autograd = is_named_autograd(trace, track);
        if (is_autograd || !*name ||
            strcmp(name, trace_thread_name(trace, track->pid, waiter->tid)) == 0)
            *(struct other_thread *)keys_at(&search->candidates, KEY(track->pid, track->tid)) =
                (struct other_thread){waiter, g_array_new(FALSE, FALSE, sizeof(int64_t)),
                                      .hull = {INT64_MAX, INT64_MIN}, .is_autograd = is_autograd,
                                      .stints = g_array_new(FALSE, FALSE, sizeof(struct stint))};
    }
    for (uint32_t i = 0; i < trace->tracks.count; i++) {
        const struct track *track = trace_track(trace, i);
        struct waiter *waiter = keys_lookup(&search->waiters, &track->pid);
        search->waiter_at[i] = waiter && waiter->tid == track->tid ? waiter : NULL;
        search->candidate_at[i] = keys_lookup(&search->candidates, KEY(track->pid, track->tid));
    }
}

/** False if no candidate launched anything. */
static bool gather_launches(struct waiter_search *search)
{
    struct trace *trace = search->trace;
    const struct spans *calls = trace_spans(trace, KIND_API);
    g_autofree bool *is_waiters = g_new0(bool, trace->tracks.count);
    local(keys) uses = {2}; /* (track of a candidate's call, track of its work) */
    for (size_t kind = 0; kind < GPU_KINDS; kind++) {
        const struct spans *work = trace_spans(trace, kind);
        const uint32_t *launches = launches_of(trace, kind);
        for (size_t row = 0; row < work->count; row++) {
            uint32_t call = launches[row];
            if (call == NO_ROW || !interval_touches(span_interval(work, row), search->view))
                continue;
            struct other_thread *candidate = search->candidate_at[calls->track[call]];
            struct waiter *waiter =
                candidate ? candidate->waiter : search->waiter_at[calls->track[call]];
            int64_t id = work->attribute[ATTR_CORRELATION][row];
            if (!waiter)
                continue;
            if (id > 0)
                waiter->ids = interval_widen(waiter->ids, (struct interval){id, id});
            is_waiters[work->track[row]] |= !candidate;
            if (!candidate)
                continue;
            waiter->has_candidates = true;
            g_array_append_val(candidate->launches, calls->start[call]);
            candidate->hull = interval_widen(candidate->hull, span_interval(calls, call));
            keys_add(&uses, KEY(calls->track[call], work->track[row]));
        }
    }
    for (uint32_t i = 0; i < uses.count; i++)
        search->candidate_at[keys_key(&uses, i)[0]]->shares_stream |=
            is_waiters[keys_key(&uses, i)[1]];
    return uses.count;
}

static void gather_calls(struct waiter_search *search)
{
    const struct spans *calls = trace_spans(search->trace, KIND_API);
    for (size_t row = 0; row < calls->count; row++) {
        struct waiter *waiter = search->waiter_at[calls->track[row]];
        int64_t id = calls->attribute[ATTR_CORRELATION][row];
        if (waiter && waiter->has_candidates &&
            (interval_touches(span_interval(calls, row), search->view) ||
             interval_touches((struct interval){id, id}, waiter->ids)))
            intervals_add(&waiter->calls, span_interval(calls, row));
    }
    for (uint32_t i = 0; i < search->waiters.count; i++)
        intervals_finish(&((struct waiter *)keys_value(&search->waiters, i))->calls);
}

static void find_stints(struct other_thread *candidate)
{
    int64_t *starts = (int64_t *)candidate->launches->data;
    const struct intervals *calls = &candidate->waiter->calls;
    GArray *stints = candidate->stints;
    sort_integers(starts, candidate->launches->len);
    size_t previous = SIZE_MAX;
    for (size_t i = 0; i < candidate->launches->len; i++) {
        if (i && starts[i] == starts[i - 1])
            continue; /* more work of one launch */
        size_t next = intervals_after(calls, starts[i]);
        if (next < calls->count && calls->items[next].start <= starts[i]) {
            candidate->concurrent++;
            continue;
        }
        if (next != previous)
            g_array_append_vals(stints, &(struct stint){starts[i]}, 1);
        previous = next;
        g_array_index(stints, struct stint, stints->len - 1).last = starts[i];
        g_array_index(stints, struct stint, stints->len - 1).launches++;
    }
}

static void cross_stint(GArray *stints, int64_t time)
{
    struct stint *items = (struct stint *)stints->data;
    size_t low = 0, high = stints->len;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (items[middle].last <= time)
            low = middle + 1;
        else
            high = middle;
    }
    if (low < stints->len && items[low].first < time)
        items[low].is_crossed = true;
}

static void weigh_own_range(struct other_thread *candidate, const char *name, struct interval time)
{
    const struct intervals *calls = &candidate->waiter->calls;
    size_t next = intervals_after(calls, time.start);
    candidate->is_autograd |= g_str_has_prefix(name, "autograd::engine::");
    candidate->is_at_work_meanwhile |= next < calls->count && calls->items[next].start < time.end;
}

static void weigh_ranges(struct waiter_search *search)
{
    struct trace *trace = search->trace;
    const struct spans *ranges = trace_spans(trace, KIND_NVTX);
    g_autoptr(GPtrArray) unsure = g_ptr_array_new();
    for (size_t row = 0; row < ranges->count; row++) {
        struct other_thread *candidate = search->candidate_at[ranges->track[row]];
        if (candidate && !candidate->is_autograd &&
            span_track(trace, ranges, row)->style == STYLE_PUSH_POP &&
            interval_touches(span_interval(ranges, row), candidate->hull))
            weigh_own_range(candidate, trace_text(trace, ranges->name[row]),
                            span_interval(ranges, row));
    }
    for (uint32_t i = 0; i < search->candidates.count; i++) {
        struct other_thread *candidate = keys_value(&search->candidates, i);
        if (!candidate->is_autograd && candidate->shares_stream && !candidate->is_at_work_meanwhile)
            g_ptr_array_add(unsure, candidate);
    }
    for (size_t row = 0; unsure->len && row < ranges->count; row++) {
        const struct waiter *waiter = search->waiter_at[ranges->track[row]];
        for (size_t i = 0; waiter && i < unsure->len; i++) {
            struct other_thread *candidate = unsure->pdata[i];
            if (candidate->waiter != waiter)
                continue;
            cross_stint(candidate->stints, ranges->start[row]);
            /* Another thread ends such a range. */
            if (span_track(trace, ranges, row)->style != STYLE_ACROSS_THREADS)
                cross_stint(candidate->stints, ranges->end[row]);
        }
    }
}

static bool is_helper(const struct other_thread *candidate)
{
    size_t fitting = 0, stray = candidate->concurrent;
    for (size_t i = 0; i < candidate->stints->len; i++) {
        const struct stint *stint = &g_array_index(candidate->stints, struct stint, i);
        bool may_be_cut = i == 0 || i + 1 == candidate->stints->len;
        if (candidate->is_autograd || (!stint->is_crossed && stint->launches >= LEAST_STINT))
            fitting += stint->launches;
        else if (stint->is_crossed || !may_be_cut)
            stray += stint->launches;
    }
    return fitting && stray * 100 <= (fitting + stray) * STRAY_PERCENT &&
           (candidate->is_autograd ||
            (candidate->shares_stream && !candidate->is_at_work_meanwhile));
}

static void waiter_search_deinit(struct waiter_search *search)
{
    for (uint32_t i = 0; i < search->waiters.count; i++)
        intervals_deinit(&((struct waiter *)keys_value(&search->waiters, i))->calls);
    for (uint32_t i = 0; i < search->candidates.count; i++) {
        struct other_thread *candidate = keys_value(&search->candidates, i);
        g_array_unref(candidate->launches);
        g_array_unref(candidate->stints);
    }
    keys_deinit(&search->waiters);
    keys_deinit(&search->candidates);
    g_free(search->waiter_at);
    g_free(search->candidate_at);
}

struct keys find_waiters(struct trace *trace, struct interval view)
{
    struct keys helpers = {2, sizeof(int64_t)};
    local(waiter_search) search = {trace,
                                   view,
                                   {1, sizeof(struct waiter)},
                                   {2, sizeof(struct other_thread)},
                                   g_new0(struct waiter *, trace->tracks.count + 1),
                                   g_new0(struct other_thread *, trace->tracks.count + 1)};
    choose_waiters(&search);
    choose_candidates(&search);
    if (!search.candidates.count || !gather_launches(&search))
        return helpers;
    gather_calls(&search);
    for (uint32_t i = 0; i < search.candidates.count; i++)
        find_stints(keys_value(&search.candidates, i));
    weigh_ranges(&search);
    for (uint32_t i = 0; i < search.candidates.count; i++) {
        const struct other_thread *candidate = keys_value(&search.candidates, i);
        if (is_helper(candidate))
            *(int64_t *)keys_at(&helpers, keys_key(&search.candidates, i)) = candidate->waiter->tid;
    }
    return helpers;
}
