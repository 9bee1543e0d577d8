/* The calls that prove, by returning, that the work launched before them is over. */
#include "analysis/health/checks.h"

static void add_drain(struct drains *drains, const int64_t *key, struct interval call)
{
    GArray **list = keys_at(&drains->lists, key);
    if (!*list)
        *list = g_array_new(FALSE, FALSE, sizeof call);
    g_array_append_val(*list, call);
}

/** (pid, correlation id) to the track that says what the call waits for. */
static struct keys index_syncs(const struct checkup *checkup)
{
    const struct spans *syncs = trace_spans(checkup->trace, KIND_SYNC);
    struct keys tracks = {2, sizeof(uint32_t)};
    for (size_t row = 0; row < syncs->count; row++)
        if (in_range(checkup, syncs, row))
            *(uint32_t *)keys_at(&tracks, KEY(span_track(checkup->trace, syncs, row)->pid,
                                              syncs->attribute[ATTR_CORRELATION][row])) =
                syncs->track[row];
    return tracks;
}

static bool has_several_gpus(const struct trace *trace, struct keys *known, int64_t pid)
{
    uint32_t count = known->count;
    bool *has_several = keys_at(known, &pid);
    if (known->count > count) {
        g_autoptr(GArray) gpus = gpus_of_process(trace, pid);
        *has_several = gpus->len > 1;
    }
    return *has_several;
}

struct drains drains_init(const struct checkup *checkup)
{
    const struct spans *calls = checkup->calls;
    struct drains drains = {{3, sizeof(GArray *)}, {.from = INT64_MAX}};
    local(keys) syncs = index_syncs(checkup);
    local(keys) processes = {1, sizeof(bool)};
    for (size_t row = 0; row < calls->count; row++) {
        enum call_effect effect = checkup->natures[calls->name[row]].effect;
        if ((effect != WAITS_FOR_DEVICE && effect != WAITS_FOR_STREAM) ||
            !in_range(checkup, calls, row) || calls->attribute[ATTR_RESULT][row] > 0)
            continue;
        int64_t pid = span_track(checkup->trace, calls, row)->pid;
        const uint32_t *sync =
            keys_lookup(&syncs, KEY(pid, calls->attribute[ATTR_CORRELATION][row]));
        const struct track *track = sync ? trace_track(checkup->trace, *sync) : NULL;
        if (track)
            add_drain(
                &drains,
                KEY(pid, track->context, effect == WAITS_FOR_STREAM ? track->stream : NO_VALUE),
                span_interval(calls, row));
        if (effect == WAITS_FOR_DEVICE && !has_several_gpus(checkup->trace, &processes, pid))
            add_drain(&drains, KEY(pid, NO_VALUE, NO_VALUE), span_interval(calls, row));
    }
    for (uint32_t i = 0; i < drains.lists.count; i++) {
        GArray *list = *(GArray **)keys_value(&drains.lists, i);
        sort_intervals((struct interval *)list->data, list->len);
    }
    return drains;
}

void drains_deinit(struct drains *drains)
{
    for (uint32_t i = 0; i < drains->lists.count; i++)
        g_array_unref(*(GArray **)keys_value(&drains->lists, i));
    keys_deinit(&drains->lists);
}

static void take_first_end(struct drains *drains, const int64_t *key, int64_t time)
{
    GArray *const *list = keys_lookup(&drains->lists, key);
    if (!list)
        return;
    const struct interval *calls = (const struct interval *)(*list)->data;
    size_t low = 0, high = (*list)->len;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (calls[middle].start < time)
            low = middle + 1;
        else
            high = middle;
    }
    if (low < (*list)->len) {
        drains->last.until = MIN(drains->last.until, calls[low].start);
        drains->last.answer = MIN(drains->last.answer, calls[low].end);
    }
}

int64_t drained_at(struct drains *drains, const struct track *work, int64_t time)
{
    __typeof__(drains->last) *last = &drains->last;
    if (last->pid == work->pid && last->context == work->context && last->stream == work->stream &&
        last->from <= time && time <= last->until)
        return last->answer;
    *last = (__typeof__(*last)){work->pid, work->context, work->stream, time, INT64_MAX, INT64_MAX};
    take_first_end(drains, KEY(work->pid, NO_VALUE, NO_VALUE), time);
    take_first_end(drains, KEY(work->pid, work->context, NO_VALUE), time);
    take_first_end(drains, KEY(work->pid, work->context, work->stream), time);
    return last->answer;
}
