#include "analysis/changes/instances.h"

#include "analysis/name_groups.h"
#include "model/order.h"
#include "model/ranges.h"
#include "select/selected.h"

enum {
    LAST_PLACE = 31, /* later ones in an iteration count as this */
    SIZE_BITS = 4,   /* sizes that agree in these leading bits are alike */
};

struct instance_sum {
    int64_t count, total;
    size_t whole, seen; /* instances that the window does not cut */
    uint32_t title;
};

/** The instances of one name and shape in the current batch. */
struct shape_sum {
    uint32_t title;
    int64_t shape;
    size_t batch;
    size_t steady, placed; /* instances in the steady iterations: all, and those so far */
    size_t slots;
    struct likes *by_place; /* from PLACE_BEFORE_LOOP */
};

struct summer {
    const struct selected *selected;
    const uint32_t *names;
    struct iteration_run steady;
    struct instance_sink *sink;
    struct name_groups by_name;  /* (name, domain) to a struct instance_sum */
    struct name_groups by_shape; /* (title, shape) to a struct shape_sum */
    struct interval loop;        /* the time of the steady iterations */
};

static void summer_deinit(struct summer *summer)
{
    for (uint32_t i = 0; i < summer->by_shape.keys.count; i++)
        g_free(((struct shape_sum *)keys_value(&summer->by_shape.keys, i))->by_place);
    name_groups_deinit(&summer->by_name);
    name_groups_deinit(&summer->by_shape);
}

void need_instances(struct needs *needs)
{
    need_selected(needs, BIT(KIND_KERNEL), SELECT_LENIENT, GEOMETRY_BITS);
    need_selected(needs, BIT(KIND_MEMCPY) | BIT(KIND_MEMSET), SELECT_LENIENT, BIT(ATTR_BYTES));
    need_selected(needs, BIT(KIND_GRAPH), SELECT_LENIENT, 0);
    need_selected(needs, BIT(KIND_API) | BIT(KIND_NVTX), SELECT_LENIENT, 0);
}

/** Below 2^10. */
static int64_t size_class(uint64_t size)
{
    int64_t dropped = size >> SIZE_BITS ? 64 - __builtin_clzll(size) - SIZE_BITS : 0;
    return dropped << SIZE_BITS | (int64_t)(size >> dropped);
}

static uint64_t volume(const struct spans *kernels, size_t row, enum attribute x)
{
    return (uint64_t)kernels->attribute[x][row] * (uint64_t)kernels->attribute[x + 1][row] *
           (uint64_t)kernels->attribute[x + 2][row];
}

static int64_t shape_of(const struct spans *spans, size_t row)
{
    if (spans->kind == KIND_KERNEL)
        return size_class(volume(spans, row, ATTR_GRID_X)) << 10 |
               size_class(volume(spans, row, ATTR_BLOCK_X));
    return spans->kind == KIND_MEMCPY || spans->kind == KIND_MEMSET
               ? size_class(spans->attribute[ATTR_BYTES][row])
               : 0;
}

/** NULL if the span does not count. */
static struct instance_sum *take(struct summer *summer, struct trace *trace, size_t row,
                                 int64_t *duration)
{
    const struct track *track = span_track(trace, summer->selected->spans, row);
    return track->style != STYLE_MARK && selected_take(summer->selected, row, duration)
               ? name_group(&summer->by_name, summer->names[row], track->domain)
               : NULL;
}

static void flush(struct summer *summer, struct shape_sum *sum)
{
    for (size_t slot = 0; slot < sum->slots; slot++) {
        struct likes *likes = &sum->by_place[slot];
        likes->shape = sum->shape;
        likes->place = PLACE_BEFORE_LOOP + (int64_t)slot;
        likes->batch = sum->batch;
        if (likes->count > 0)
            summer->sink->add_likes(summer->sink, sum->title, likes);
        *likes = (struct likes){0};
    }
}

/**
 * Spans must come by start. Threads and other GPUs are not quite in step with the loop, so places
 * are counted round and round, and not from each iteration's start.
 */
static int64_t place_of(const struct summer *summer, struct shape_sum *sum, int64_t start)
{
    size_t iterations = summer->steady.count;
    if (!iterations || start < summer->loop.start)
        return PLACE_BEFORE_LOOP;
    if (start >= summer->loop.end)
        return PLACE_AFTER_LOOP;
    size_t place = sum->placed++ % MAX((sum->steady + iterations / 2) / iterations, 1);
    return (int64_t)MIN(place, LAST_PLACE);
}

static void count_steady(struct summer *summer, struct trace *trace)
{
    const struct spans *spans = summer->selected->spans;
    summer->loop = time_of_iterations(summer->steady);
    int64_t duration;
    for (size_t row = 0; row < summer->selected->count; row++) {
        if (spans->start[row] < summer->loop.start || spans->start[row] >= summer->loop.end)
            continue;
        const struct instance_sum *name = take(summer, trace, row, &duration);
        if (name)
            ((struct shape_sum *)name_group(&summer->by_shape, name->title, shape_of(spans, row)))
                ->steady++;
    }
}

static void add_instance(struct summer *summer, struct instance_sum *name, size_t row)
{
    const struct spans *spans = summer->selected->spans;
    int64_t shape = shape_of(spans, row);
    double duration = (double)interval_length(span_interval(spans, row));
    size_t batch = batch_of(name->seen, name->whole);
    struct shape_sum *sum = name_group(&summer->by_shape, name->title, shape);
    size_t slot = place_of(summer, sum, spans->start[row]) - PLACE_BEFORE_LOOP;
    if (!name->seen++) {
        summer->sink->add_likes(summer->sink, name->title,
                                &(struct likes){shape, PLACE_FIRST, 0, 1, duration, duration});
        return;
    }
    if (sum->batch != batch)
        flush(summer, sum);
    sum->title = name->title;
    sum->shape = shape;
    sum->batch = batch;
    if (slot >= sum->slots)
        sum->by_place = g_renew(struct likes, sum->by_place, slot + 1);
    while (slot >= sum->slots)
        sum->by_place[sum->slots++] = (struct likes){0};
    struct likes *likes = &sum->by_place[slot];
    likes->count++;
    likes->total += duration;
    likes->longest = MAX(likes->longest, duration);
}

static void sum_names(struct summer *summer, struct trace *trace)
{
    int64_t duration;
    for (size_t row = 0; row < summer->selected->count; row++) {
        struct instance_sum *sum = take(summer, trace, row, &duration);
        if (!sum)
            continue;
        sum->count++;
        sum->total = add_saturating(sum->total, duration);
        sum->whole += duration == interval_length(span_interval(summer->selected->spans, row));
    }
    const struct keys *names = &summer->by_name.keys;
    for (uint32_t i = 0; i < names->count; i++) {
        struct instance_sum *sum = keys_value(names, i);
        sum->title = range_title(trace, keys_key(names, i)[0], keys_key(names, i)[1]);
        summer->sink->add_total(summer->sink, sum->title, sum->count, sum->total);
    }
}

void sum_instances(struct selection *selection, size_t kind, bool folds,
                   struct iteration_run steady, struct instance_sink *sink)
{
    struct trace *trace = selection->trace;
    const struct selected *selected = select_spans(selection, kind, SELECT_LENIENT);
    if (!selected->count)
        return;
    const uint32_t *names = folds && kind == KIND_NVTX ? range_names(trace, true) : selected->name;
    local(summer) summer = {selected, names, steady, sink,
                            name_groups_init(trace, sizeof(struct instance_sum))};
    sum_names(&summer, trace);
    summer.by_shape = name_groups_init(trace, sizeof(struct shape_sum));
    if (steady.count)
        count_steady(&summer, trace);
    const uint32_t *order = order_by_start(trace, kind);
    int64_t duration;
    for (size_t position = 0; position < selected->count; position++) {
        uint32_t row = row_at(order, position);
        struct instance_sum *sum = take(&summer, trace, row, &duration);
        if (sum && duration == interval_length(span_interval(selected->spans, row)))
            add_instance(&summer, sum, row);
    }
    for (uint32_t i = 0; i < summer.by_shape.keys.count; i++)
        flush(&summer, keys_value(&summer.by_shape.keys, i));
}
