/* Tells a launch whose work is missing from one that had none: failed, empty, or part of a graph.
 */
#include "analysis/health/losses.h"

/* A copy of no bytes returns at once. These bound that, with and without real copies to go by. */
enum { LONGEST_EMPTY_COPY_NS = 4000, USUAL_EMPTY_COPY_NS = 2000 };

struct launcher {
    int64_t shortest_copy; /* of the calls that have work; 0 if none */
    GArray *captures;      /* the rows of the calls that begin and end them */
    struct intervals capturing;
    bool has_work_without_id, has_lost_kernels;
};

struct loss_search {
    struct checkup *checkup;
    struct keys launchers; /* by pid */
    uint32_t *of_track;    /* 1 + a launcher's number, or 0 */
};

static void loss_search_deinit(struct loss_search *search)
{
    for (uint32_t i = 0; i < search->launchers.count; i++) {
        struct launcher *launcher = keys_value(&search->launchers, i);
        g_clear_pointer(&launcher->captures, g_array_unref);
        intervals_deinit(&launcher->capturing);
    }
    keys_deinit(&search->launchers);
    g_free(search->of_track);
}

static struct launcher *launcher_of(struct loss_search *search, const struct spans *spans,
                                    size_t row)
{
    uint32_t *number = &search->of_track[spans->track[row]];
    if (!*number)
        *number =
            1 + keys_add(&search->launchers, &span_track(search->checkup->trace, spans, row)->pid);
    return keys_value(&search->launchers, *number - 1);
}

static enum queueing queueing_of(const struct checkup *checkup, uint32_t call)
{
    return checkup->natures[checkup->calls->name[call]].queueing;
}

static void find_work_without_id(struct loss_search *search)
{
    for (size_t kind = 0; kind < GPU_KINDS; kind++) {
        const struct spans *work = trace_spans(search->checkup->trace, kind);
        for (size_t row = 0; row < work->count; row++)
            if (work->attribute[ATTR_CORRELATION][row] == NO_VALUE &&
                in_range(search->checkup, work, row))
                launcher_of(search, work, row)->has_work_without_id = true;
    }
}

static void count_failure(struct checkup *checkup, uint32_t row)
{
    struct health *health = checkup->health;
    if (queueing_of(checkup, row) == QUEUES_KERNELS && !health->failed_kernels++)
        health->launch_error = checkup->calls->attribute[ATTR_RESULT][row];
}

static GArray *find_suspects(struct loss_search *search, const bool *has_work)
{
    struct checkup *checkup = search->checkup;
    const struct spans *calls = checkup->calls;
    GArray *suspects = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    const struct call_index *index = index_calls(checkup->trace);
    g_autofree size_t *hints = g_new0(size_t, checkup->trace->tracks.count + 1);
    for (uint32_t row = 0; row < calls->count; row++) {
        enum queueing queueing = queueing_of(checkup, row);
        if (!queueing || (has_work[row] && queueing != QUEUES_COPY) ||
            !in_range(checkup, calls, row))
            continue;
        struct launcher *launcher = launcher_of(search, calls, row);
        int64_t length = MAX(calls->end[row] - calls->start[row], 1);
        if (has_work[row]) {
            launcher->shortest_copy = MIN(launcher->shortest_copy ?: length, length);
        } else if (queueing >= BEGINS_CAPTURE) {
            launcher->captures = launcher->captures ?: g_array_new(FALSE, FALSE, sizeof row);
            g_array_append_val(launcher->captures, row);
        } else if (call_with_id_of(index, row, &hints[calls->track[row]]) == row) {
            if (calls->attribute[ATTR_RESULT][row] > 0)
                count_failure(checkup, row);
            else
                g_array_append_val(suspects, row);
        }
    }
    return suspects;
}

/** While a stream is captured, its launches only build a graph. */
static void find_capturing(const struct checkup *checkup, struct launcher *launcher)
{
    const struct spans *calls = checkup->calls;
    uint32_t *rows = (uint32_t *)launcher->captures->data;
    sort_rows(rows, launcher->captures->len, calls->start, NULL);
    int64_t since = INT64_MIN;
    size_t depth = 0;
    for (size_t i = 0; i < launcher->captures->len; i++) {
        if (queueing_of(checkup, rows[i]) == BEGINS_CAPTURE) {
            bool has_begun = calls->attribute[ATTR_RESULT][rows[i]] <= 0;
            since = has_begun && !depth++ ? calls->start[rows[i]] : since;
        } else if (!depth || !--depth) {
            intervals_add(&launcher->capturing, (struct interval){since, calls->end[rows[i]]});
            since = calls->end[rows[i]];
        }
    }
    if (depth)
        intervals_add(&launcher->capturing, (struct interval){since, INT64_MAX});
    intervals_finish(&launcher->capturing);
}

static bool is_empty_copy(const struct launcher *launcher, struct interval call)
{
    return MAX(interval_length(call), 1) <
           (launcher->shortest_copy ? MIN(launcher->shortest_copy, LONGEST_EMPTY_COPY_NS)
                                    : USUAL_EMPTY_COPY_NS);
}

/** Counts in `habits`, by (pid, name), how many more copies were empty than not. */
static void drop_excused(struct loss_search *search, GArray *suspects, struct keys *habits)
{
    const struct checkup *checkup = search->checkup;
    const struct spans *calls = checkup->calls;
    uint32_t *rows = (uint32_t *)suspects->data, kept = 0;
    for (size_t i = 0; i < suspects->len; i++) {
        struct launcher *launcher = launcher_of(search, calls, rows[i]);
        if (launcher->has_work_without_id ||
            intervals_contain(&launcher->capturing, calls->start[rows[i]]))
            continue;
        bool is_copy = queueing_of(checkup, rows[i]) == QUEUES_COPY,
             is_empty = is_copy && is_empty_copy(launcher, span_interval(calls, rows[i]));
        if (is_copy)
            *(int64_t *)keys_at(habits, KEY(span_track(checkup->trace, calls, rows[i])->pid,
                                            calls->name[rows[i]])) += is_empty ? 1 : -1;
        launcher->has_lost_kernels |= !is_copy;
        rows[kept++] = rows[i];
    }
    g_array_set_size(suspects, kept);
}

/** A copy's length and the habit of its sort must both speak for a loss, unless kernels were lost.
 */
static void drop_empty_copies(struct loss_search *search, GArray *suspects,
                              const struct keys *habits)
{
    const struct checkup *checkup = search->checkup;
    const struct spans *calls = checkup->calls;
    uint32_t *rows = (uint32_t *)suspects->data, kept = 0;
    for (size_t i = 0; i < suspects->len; i++) {
        const struct launcher *launcher = launcher_of(search, calls, rows[i]);
        const int64_t *habit = keys_lookup(
            habits, KEY(span_track(checkup->trace, calls, rows[i])->pid, calls->name[rows[i]]));
        if (!habit || (*habit < 0) + !is_empty_copy(launcher, span_interval(calls, rows[i])) +
                              launcher->has_lost_kernels >=
                          2)
            rows[kept++] = rows[i];
    }
    g_array_set_size(suspects, kept);
}

GArray *find_lost_launches(struct checkup *checkup, const bool *has_work)
{
    local(loss_search) search = {
        checkup, {1, sizeof(struct launcher)}, g_new0(uint32_t, checkup->trace->tracks.count + 1)};
    GArray *lost = find_suspects(&search, has_work);
    if (!lost->len)
        return lost;
    find_work_without_id(&search);
    for (uint32_t i = 0; i < search.launchers.count; i++)
        if (((struct launcher *)keys_value(&search.launchers, i))->captures)
            find_capturing(checkup, keys_value(&search.launchers, i));
    local(keys) habits = {2, sizeof(int64_t)};
    drop_excused(&search, lost, &habits);
    drop_empty_copies(&search, lost, &habits);
    sort_rows((uint32_t *)lost->data, lost->len, checkup->calls->start, NULL);
    return lost;
}
