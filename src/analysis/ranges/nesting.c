#include "analysis/ranges/nesting.h"

#include "base/memory.h"
#include "base/parallel.h"

#include <inttypes.h>

static inline struct interval span_at(const struct nesting *nesting, uint32_t position)
{
    return span_interval(nesting->spans, nesting->row[position]);
}

static inline bool touches(const struct intervals *set, struct interval span, size_t *near)
{
    size_t i = *near;
    if ((i < set->count && set->items[i].end < span.start) ||
        (i && set->items[i - 1].end >= span.start))
        i = *near = intervals_after_near(set, span.start - 1, i);
    return i < set->count && set->items[i].start <= span.end;
}

/** Sorts the rows into threads, by counting. Each worker takes a share of them. */
struct placing {
    struct nesting *nesting;
    const struct intervals *near;
    uint32_t *thread_of; /* by track; NO_KEY if it is left out */
    size_t shares;
    uint64_t *chosen[MAX_WORKERS]; /* a bit for each row of the share */
    uint32_t *next[MAX_WORKERS];   /* by thread: its count, and then its next position */
};

static bool choose_rows(void *context, unsigned worker G_GNUC_UNUSED, size_t share,
                        GError **error G_GNUC_UNUSED)
{
    struct placing *placing = context;
    const struct spans spans = *placing->nesting->spans;
    const struct intervals *near = placing->near;
    size_t first = share_start(spans.count, share, placing->shares), position = 0,
           end = share_start(spans.count, share + 1, placing->shares);
    struct interval hull = near ? intervals_hull(near) : (struct interval){INT64_MIN, INT64_MAX};
    uint64_t *chosen = placing->chosen[share] = g_new0(uint64_t, (end - first) / 64 + 1);
    uint32_t *counts = placing->next[share] = g_new0(uint32_t, placing->nesting->threads.count + 1);
    for (size_t row = first; row < end; row++) {
        if (spans.start[row] > hull.end || spans.end[row] < hull.start ||
            placing->thread_of[spans.track[row]] == NO_KEY ||
            (near && !touches(near, span_interval(&spans, row), &position)))
            continue;
        chosen[(row - first) / 64] |= BIT((row - first) % 64);
        counts[placing->thread_of[spans.track[row]]]++;
    }
    return true;
}

static bool place_chosen(void *context, unsigned worker G_GNUC_UNUSED, size_t share,
                         GError **error G_GNUC_UNUSED)
{
    const struct placing *placing = context;
    const struct spans *spans = placing->nesting->spans;
    g_autofree uint64_t *chosen = placing->chosen[share];
    g_autofree uint32_t *next = placing->next[share];
    size_t first = share_start(spans->count, share, placing->shares),
           end = share_start(spans->count, share + 1, placing->shares);
    for (size_t word = 0; first + 64 * word < end; word++) {
        for (uint64_t bits = chosen[word]; bits; bits &= bits - 1) {
            size_t row = first + 64 * word + __builtin_ctzll(bits);
            placing->nesting->row[next[placing->thread_of[spans->track[row]]]++] = row;
        }
    }
    return true;
}

static void place_rows(struct nesting *nesting, struct trace *trace, uint64_t styles,
                       const struct intervals *near)
{
    const struct spans *spans = nesting->spans;
    g_autofree uint32_t *thread_of = g_new(uint32_t, trace->tracks.count);
    for (size_t i = 0; i < spans->tracks->len; i++) {
        uint32_t number = g_array_index(spans->tracks, uint32_t, i);
        const struct track *track = trace_track(trace, number);
        thread_of[number] = styles & BIT(track->style)
                                ? keys_add(&nesting->threads, KEY(track->pid, track->tid))
                                : NO_KEY;
    }
    struct placing placing = {nesting, near, thread_of,
                              nesting->threads.count ? parallel_shares(spans->count) : 0};
    parallel_for(placing.shares, choose_rows, &placing, NULL);
    for (uint32_t i = 0; i < nesting->threads.count; i++) {
        uint32_t first = nesting->count;
        for (size_t share = 0; share < placing.shares; share++) {
            uint32_t count = placing.next[share][i];
            placing.next[share][i] = nesting->count;
            nesting->count += count;
        }
        *(struct thread_positions *)keys_value(&nesting->threads, i) =
            (struct thread_positions){first, nesting->count, first};
    }
    nesting->row = array_new(uint32_t, nesting->count);
    parallel_for(placing.shares, place_chosen, &placing, NULL);
}

static bool link_thread(void *context, unsigned worker G_GNUC_UNUSED, size_t number,
                        GError **error G_GNUC_UNUSED)
{
    const struct nesting *nesting = context;
    struct thread_positions *own = keys_value(&nesting->threads, number), thread = *own;
    const struct spans *spans = nesting->spans;
    sort_rows(nesting->row + thread.first, thread.end - thread.first, spans->start, spans->end);
    uint32_t depth = 0, deepest = 0;
    int64_t last_end = INT64_MIN; /* of the spans that enclose no more */
    for (uint32_t position = thread.first, top = NO_ROW; position < thread.end; top = position++) {
        struct interval span = span_at(nesting, position);
        for (; top != NO_ROW && span_at(nesting, top).end < span.end; depth--) {
            last_end = MAX(last_end, span_at(nesting, top).end);
            top = nesting->outer[top];
        }
        nesting->outer[position] = top;
        nesting->is_crossed[position] = last_end > span.start;
        depth++;
        deepest = MAX(deepest, depth);
    }
    own->depth = deepest;
    return true;
}

struct nesting *nesting_create_deep(struct trace *trace, size_t kind, uint64_t styles,
                                    const struct intervals *near)
{
    struct nesting *nesting = g_new(struct nesting, 1);
    *nesting = (struct nesting){trace_spans(trace, kind), {2, sizeof(struct thread_positions)}};
    if (!nesting->spans->count)
        return nesting;
    place_rows(nesting, trace, styles, near);
    nesting->outer = array_new(uint32_t, nesting->count);
    nesting->is_crossed = array_new(bool, nesting->count);
    if (nesting->count)
        parallel_for(nesting->threads.count, link_thread, nesting, NULL);
    return nesting;
}

struct nesting *nesting_create(struct trace *trace, size_t kind, uint64_t styles,
                               const struct intervals *near)
{
    struct nesting *nesting = nesting_create_deep(trace, kind, styles, near);
    for (uint32_t i = 0; i < nesting->threads.count; i++) {
        if (((struct thread_positions *)keys_value(&nesting->threads, i))->depth <=
            MAX_NESTING_DEPTH)
            continue;
        error_set(&trace->error, ERROR_INPUT,
                  "%s on thread %" PRId64 " nest deeper than the limit of %d; is a pop missing?",
                  nesting->spans->about.what, keys_key(&nesting->threads, i)[1], MAX_NESTING_DEPTH);
        keys_deinit(&nesting->threads);
        nesting->count = 0;
    }
    return nesting;
}

void nesting_destroy(struct nesting *nesting)
{
    if (!nesting)
        return;
    keys_deinit(&nesting->threads);
    g_free(nesting->row);
    g_free(nesting->outer);
    g_free(nesting->is_crossed);
    g_free(nesting);
}

struct nesting *nesting_of(struct trace *trace, size_t kind, uint64_t styles)
{
    char name[64];
    g_snprintf(name, sizeof name, "nesting %zu %" PRIx64, kind, styles);
    struct nesting *nesting = trace_derived(trace, name);
    return nesting ? nesting
                   : trace_set_derived(trace, name, nesting_create(trace, kind, styles, NULL),
                                       (GDestroyNotify)nesting_destroy);
}

/** The first position of the thread that starts after `time`, or its end. */
static uint32_t first_after(const struct nesting *nesting, struct thread_positions *thread,
                            int64_t time)
{
    size_t low = thread->first, high = thread->end;
    if (thread->hint > low && span_at(nesting, thread->hint - 1).start <= time) {
        low = thread->hint;
        for (size_t step = 1; low + step < high; step *= 2) {
            if (span_at(nesting, low + step).start > time)
                high = low + step;
            else
                low += step;
        }
    }
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (span_at(nesting, middle).start <= time)
            low = middle + 1;
        else
            high = middle;
    }
    return thread->hint = low;
}

static uint32_t first_ending_from(const struct nesting *nesting, uint32_t position, int64_t end)
{
    while (position != NO_ROW && span_at(nesting, position).end < end)
        position = nesting->outer[position];
    return position;
}

uint32_t nesting_innermost(struct nesting *nesting, int64_t pid, int64_t tid, struct interval time)
{
    struct thread_positions *thread = keys_lookup(&nesting->threads, KEY(pid, tid));
    uint32_t after = thread ? first_after(nesting, thread, time.start) : 0;
    return thread && after > thread->first ? first_ending_from(nesting, after - 1, time.end)
                                           : NO_ROW;
}

uint32_t nesting_at(struct nesting *nesting, struct thread_positions *thread, int64_t time,
                    int64_t *until)
{
    *until = INT64_MAX;
    if (!thread)
        return NO_ROW;
    uint32_t after = first_after(nesting, thread, time),
             position =
                 after > thread->first ? first_ending_from(nesting, after - 1, time + 1) : NO_ROW;
    if (after < thread->end)
        *until = span_at(nesting, after).start;
    if (position != NO_ROW)
        *until = MIN(*until, span_at(nesting, position).end);
    return position;
}

uint32_t nesting_next_outer(const struct nesting *nesting, const struct trace *trace,
                            uint32_t position, struct interval time)
{
    if (position == 0 || nesting_is_tidy(nesting, position, time))
        return nesting->outer[position];
    const struct track *own = span_track(trace, nesting->spans, nesting->row[position]);
    const struct track *before = span_track(trace, nesting->spans, nesting->row[position - 1]);
    return own->pid == before->pid && own->tid == before->tid
               ? first_ending_from(nesting, position - 1, time.end)
               : NO_ROW;
}

struct thread_activity nesting_activity(struct nesting *nesting, int64_t pid, int64_t tid,
                                        struct interval time)
{
    struct thread_activity activity = {0, NO_ROW};
    struct thread_positions *thread = keys_lookup(&nesting->threads, KEY(pid, tid));
    if (!thread)
        return activity;
    uint32_t next = first_after(nesting, thread, time.start);
    uint32_t position = next > thread->first ? next - 1 : next;
    while (position < next && nesting->outer[position] != NO_ROW)
        position = nesting->outer[position]; /* of those that began earlier, this ends last */

    int64_t reached = time.start, longest = 0;
    for (; position < thread->end && span_at(nesting, position).start < time.end;
         position = MAX(position + 1, next)) {
        struct interval part = interval_clip(span_at(nesting, position), time);
        activity.covered += interval_length((struct interval){MAX(part.start, reached), part.end});
        reached = MAX(reached, part.end);
        if (interval_length(part) > longest) {
            longest = interval_length(part);
            activity.longest = nesting->row[position];
        }
    }
    return activity;
}

void append_range_path(GString *path, struct trace *trace, struct nesting *ranges,
                       const uint32_t *names, const struct track *thread, struct interval time,
                       const char *separator)
{
    size_t start = path->len;
    for (uint32_t position = nesting_innermost(ranges, thread->pid, thread->tid, time);
         position != NO_ROW; position = nesting_next_outer(ranges, trace, position, time)) {
        if (path->len > start)
            g_string_insert(path, (gssize)start, separator);
        g_string_insert(path, (gssize)start, trace_text(trace, names[ranges->row[position]]));
    }
}
