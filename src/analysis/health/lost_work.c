/*
 * When missing work may have run. Its stream is not known, so the thread's recorded launches on
 * either side stand in: a stream runs its work in order.
 */
#include "analysis/health/losses.h"

#include <string.h>

/** A thread's recorded work on one GPU between two lost launches. A row is NO_ROW if it has none.
 */
struct between {
    struct work first, last;
};

struct losing_thread {
    GArray *rows, *starts; /* of its lost launches */
    size_t recent;         /* the last answer of place_among() */
    struct keys gpus;      /* to an array of struct between, one longer than `rows` */
    uint32_t recent_gpu;
};

struct bounding {
    struct checkup *checkup;
    struct losing_thread *threads; /* by track */
    struct drains drains;
};

static void bounding_deinit(struct bounding *bounding)
{
    for (uint32_t track = 0; track < bounding->checkup->trace->tracks.count; track++) {
        struct losing_thread *thread = &bounding->threads[track];
        for (uint32_t i = 0; i < thread->gpus.count; i++)
            g_free(*(struct between **)keys_value(&thread->gpus, i));
        keys_deinit(&thread->gpus);
        g_clear_pointer(&thread->rows, g_array_unref);
        g_clear_pointer(&thread->starts, g_array_unref);
    }
    g_free(bounding->threads);
    drains_deinit(&bounding->drains);
}

static struct between *between_on(struct losing_thread *thread, int64_t gpu)
{
    struct between **all = keys_at_recent(&thread->gpus, gpu, &thread->recent_gpu);
    size_t count = thread->rows->len + 1;
    return *all = *all ?: memset(g_new(struct between, count), 0xff, count * sizeof **all);
}

static size_t place_among(struct losing_thread *thread, int64_t time)
{
    const int64_t *starts = (const int64_t *)thread->starts->data;
    size_t place = thread->recent;
    if ((place && starts[place - 1] >= time) ||
        (place < thread->starts->len && starts[place] < time))
        thread->recent = count_below(starts, thread->starts->len, time);
    return thread->recent;
}

static struct interval time_of(const struct trace *trace, struct work work)
{
    return span_interval(trace_kind(trace, work.kind), work.row);
}

static const struct track *track_of(const struct trace *trace, struct work work)
{
    return work.row == NO_ROW ? NULL : span_track(trace, trace_kind(trace, work.kind), work.row);
}

static void place_recorded_work(struct bounding *bounding, uint32_t kind)
{
    const struct checkup *checkup = bounding->checkup;
    const struct spans *work = trace_spans(checkup->trace, kind), *calls = checkup->calls;
    const uint32_t *launches = launches_of(checkup->trace, kind);
    for (uint32_t row = 0; row < work->count; row++) {
        uint32_t call = launches[row];
        struct losing_thread *thread =
            call == NO_ROW ? NULL : &bounding->threads[calls->track[call]];
        if (!thread || !thread->rows || !in_range(checkup, calls, call))
            continue;
        struct between *between = between_on(thread, span_track(checkup->trace, work, row)->gpu) +
                                  place_among(thread, calls->start[call]);
        if (between->first.row == NO_ROW ||
            work->start[row] < time_of(checkup->trace, between->first).start)
            between->first = (struct work){kind, row};
        if (between->last.row == NO_ROW ||
            work->end[row] > time_of(checkup->trace, between->last).end)
            between->last = (struct work){kind, row};
    }
}

/** The bounds that the work on either side sets, and the stream as far as they agree on it. */
static struct interval bounds_between(const struct trace *trace, struct between sides,
                                      struct track *track)
{
    const struct track *before = track_of(trace, sides.last), *after = track_of(trace, sides.first);
    struct interval bounds = {before ? time_of(trace, sides.last).end : INT64_MIN,
                              after ? time_of(trace, sides.first).start : INT64_MAX};
    if (before || after)
        track->context = (before ?: after)->context;
    if (!before || !after)
        return bounds;
    if (before->stream != after->stream || before->context != after->context)
        return (struct interval){INT64_MIN, MAX(bounds.start, time_of(trace, sides.first).end)};
    track->stream = before->stream;
    return bounds;
}

/** Raises `ends[i]` to the latest time at which the work of the thread's lost launch i ended. */
static void bound_on_gpu(struct bounding *bounding, const struct losing_thread *thread,
                         uint32_t number, int64_t *ends)
{
    struct checkup *checkup = bounding->checkup;
    const uint32_t *rows = (const uint32_t *)thread->rows->data;
    struct between *all = *(struct between **)keys_value(&thread->gpus, number);
    int64_t pid = span_track(checkup->trace, checkup->calls, rows[0])->pid;
    struct intervals *unknown =
        keys_at(&checkup->health->unknown, KEY(pid, keys_key(&thread->gpus, number)[0]));
    for (size_t i = thread->rows->len; i--;)
        if (all[i].first.row == NO_ROW)
            all[i].first = all[i + 1].first;
    for (size_t i = 0; i < thread->rows->len; i++) {
        if (i && all[i].last.row == NO_ROW)
            all[i].last = all[i - 1].last;
        struct track track = BLANK_TRACK;
        track.pid = pid;
        struct interval time =
            bounds_between(checkup->trace, (struct between){all[i + 1].first, all[i].last}, &track);
        time = interval_clip(time, (struct interval){checkup->calls->start[rows[i]],
                                                     drained_at(&bounding->drains, &track,
                                                                checkup->calls->end[rows[i]])});
        ends[i] = MAX(ends[i], time.end);
        intervals_add(unknown, interval_clip(time, checkup->window));
    }
}

/** Appends the launches that matter to `lost`. */
static void bound_thread(struct bounding *bounding, struct losing_thread *thread, GArray *lost)
{
    const struct checkup *checkup = bounding->checkup;
    const uint32_t *rows = (const uint32_t *)thread->rows->data;
    if (!thread->gpus.count) {
        g_autoptr(GArray) gpus = gpus_of_process(
            checkup->trace, span_track(checkup->trace, checkup->calls, rows[0])->pid);
        for (size_t i = 0; i < MAX(gpus->len, 1); i++)
            between_on(thread, gpus->len ? g_array_index(gpus, int64_t, i) : NO_VALUE);
    }
    g_autofree int64_t *ends = g_new(int64_t, thread->rows->len);
    for (size_t i = 0; i < thread->rows->len; i++)
        ends[i] = checkup->calls->end[rows[i]];
    for (uint32_t i = 0; i < thread->gpus.count; i++)
        bound_on_gpu(bounding, thread, i, ends);
    for (size_t i = 0; i < thread->rows->len; i++)
        if (ends[i] >= checkup->window.start)
            g_array_append_val(lost, rows[i]);
}

void bound_lost_work(struct checkup *checkup, GArray *lost)
{
    local(bounding) bounding = {checkup, g_new0(struct losing_thread, checkup->trace->tracks.count),
                                drains_init(checkup)};
    for (size_t i = 0; i < lost->len; i++) {
        uint32_t row = g_array_index(lost, uint32_t, i);
        struct losing_thread *thread = &bounding.threads[checkup->calls->track[row]];
        if (!thread->rows)
            *thread = (struct losing_thread){g_array_new(FALSE, FALSE, sizeof(uint32_t)),
                                             g_array_new(FALSE, FALSE, sizeof(int64_t)),
                                             .gpus = {1, sizeof(struct between *)}};
        g_array_append_val(thread->rows, row);
        g_array_append_val(thread->starts, checkup->calls->start[row]);
    }
    for (uint32_t kind = 0; kind < GPU_KINDS; kind++)
        place_recorded_work(&bounding, kind);
    g_array_set_size(lost, 0);
    for (uint32_t track = 0; track < checkup->trace->tracks.count; track++)
        if (bounding.threads[track].rows)
            bound_thread(&bounding, &bounding.threads[track], lost);
}
