#include "analysis/gpu/work_sets.h"

enum { ANY_GPU = 0 };

struct busy_axis {
    struct intervals busy;
    size_t near;
};

struct axis_time {
    uint32_t axis;
    struct intervals time;
    struct axis_time *next;
};

static struct busy_axis *axis_of(const struct busy_clock *clock, uint32_t number)
{
    return keys_value(&clock->axes, number);
}

static bool has_several_gpus(const struct busy_clock *clock)
{
    return clock->axes.count > 2;
}

struct busy_clock busy_clock_init(struct selection *selection, enum select_rule rule)
{
    struct trace *trace = selection->trace;
    struct busy_clock clock = {
        trace, {2, sizeof(struct busy_axis)}, g_new0(uint32_t, trace->tracks.count + 1)};
    keys_add(&clock.axes, KEY(false, 0));
    for (size_t kind = 0; kind < GPU_KINDS; kind++) {
        const struct selected *work = select_spans(selection, kind, rule);
        for (uint32_t row = 0; row < work->count; row++) {
            if (!selected_has(work, row))
                continue;
            uint32_t *axis = &clock.axis_at[work->spans->track[row]];
            *axis =
                *axis ?: keys_add(&clock.axes, KEY(true, span_track(trace, work->spans, row)->gpu));
            intervals_add(&axis_of(&clock, *axis)->busy, span_interval(work->spans, row));
        }
    }
    for (uint32_t i = ANY_GPU + 1; i < clock.axes.count; i++) {
        intervals_finish(&axis_of(&clock, i)->busy);
        intervals_index(&axis_of(&clock, i)->busy);
        if (has_several_gpus(&clock))
            intervals_include(&axis_of(&clock, ANY_GPU)->busy, &axis_of(&clock, i)->busy);
    }
    intervals_index(&axis_of(&clock, ANY_GPU)->busy);
    return clock;
}

void busy_clock_deinit(struct busy_clock *clock)
{
    for (uint32_t i = 0; i < clock->axes.count; i++)
        intervals_deinit(&axis_of(clock, i)->busy);
    keys_deinit(&clock->axes);
    g_free(clock->axis_at);
}

static struct interval place_on(struct busy_axis *axis, struct interval time)
{
    if (!interval_length(time) || !axis->busy.count)
        return (struct interval){0, 0};
    size_t piece = axis->near = intervals_after_near(&axis->busy, time.start, axis->near);
    int64_t start = axis->busy.before[piece] + (time.start - axis->busy.items[piece].start);
    return (struct interval){start, start + interval_length(time)};
}

struct clocked_work clock_work(struct busy_clock *clock, struct work work)
{
    const struct spans *spans = trace_kind(clock->trace, work.kind);
    uint32_t axis = clock->axis_at[spans->track[work.row]];
    struct interval time = span_interval(spans, work.row);
    return (struct clocked_work){axis, place_on(axis_of(clock, axis), time),
                                 place_on(axis_of(clock, ANY_GPU), time)};
}

void work_set_deinit(struct work_set *set)
{
    while (set->times) {
        g_autofree struct axis_time *own = set->times;
        set->times = own->next;
        intervals_deinit(&own->time);
    }
}

void work_set_clear(struct work_set *set)
{
    set->operations = 0;
    for (struct axis_time *own = set->times; own; own = own->next) {
        own->time.count = 0;
        own->time.is_unsorted = false;
    }
}

static struct intervals *time_on(struct work_set *set, uint32_t axis)
{
    struct axis_time **own = &set->times;
    while (*own && (*own)->axis != axis)
        own = &(*own)->next;
    if (!*own) {
        *own = g_new0(struct axis_time, 1);
        (*own)->axis = axis;
    }
    return &(*own)->time;
}

void work_set_add(struct work_set *set, const struct clocked_work *work)
{
    set->operations++;
    intervals_add(time_on(set, work->axis), work->on_own_gpu);
    if (interval_length(work->on_any_gpu))
        intervals_add(time_on(set, ANY_GPU), work->on_any_gpu);
}

void work_set_include(struct work_set *set, struct work_set *other)
{
    set->operations += other->operations;
    for (struct axis_time *own = other->times; own; own = own->next) {
        intervals_finish(&own->time);
        struct intervals *into = own->time.count ? time_on(set, own->axis) : NULL;
        for (size_t i = 0; i < own->time.count; i++)
            intervals_add(into, own->time.items[i]);
    }
}

struct work_lengths work_set_lengths(struct work_set *set)
{
    struct work_lengths lengths = {0};
    for (struct axis_time *own = set->times; own; own = own->next) {
        intervals_finish(&own->time);
        int64_t length = intervals_length(&own->time);
        lengths.on_any_gpu = MAX(lengths.on_any_gpu, length);
        if (own->axis != ANY_GPU)
            lengths.summed_over_gpus = add_saturating(lengths.summed_over_gpus, length);
    }
    return lengths;
}
