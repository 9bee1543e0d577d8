#include "model/trace.h"

#include "base/intervals.h"

static void spans_destroy(void *pointer)
{
    struct spans *spans = pointer;
    spans_unload(spans);
    g_array_unref(spans->tracks);
    keys_deinit(&spans->known_tracks);
    g_free(spans);
}

struct spans *trace_add_kind(struct trace *trace, struct kind_description about)
{
    struct spans *spans = g_new(struct spans, 1);
    *spans =
        (struct spans){trace->kinds->len, about,
                       .tracks = g_array_new(FALSE, FALSE, sizeof(uint32_t)), .known_tracks = {1}};
    g_ptr_array_add(trace->kinds, spans);
    return spans;
}

struct trace *trace_create(const char *path)
{
    struct trace *trace = g_new0(struct trace, 1);
    trace->path = g_strdup(path);
    trace->rank = NO_VALUE;
    trace->kernel_profiler = "Nsight Compute";
    pthread_mutex_init(&trace->lock, NULL);
    trace->strings = strings_create();
    trace->tracks.width = sizeof(struct track) / sizeof(int64_t);
    trace->functions.width = FUNCTION_KEY_WIDTH;
    trace->kinds = g_ptr_array_new_with_free_func(spans_destroy);
    for (size_t kind = 0; kind < BUILTIN_KINDS; kind++)
        trace_add_kind(trace, builtin_kinds[kind]);
    trace->sampled_kinds.width = 1;
    trace->parts = BIT(PART_FILE);
    for (size_t part = 0; part < TRACE_PARTS; part++)
        trace->facts[part] = g_array_new(FALSE, FALSE, sizeof(struct fact));
    trace->gpus =
        (struct gpus){g_array_new(FALSE, FALSE, sizeof(struct gpu)), {2, sizeof(int64_t)}};
    trace->session = (struct session){NO_VALUE, NO_VALUE};
    trace->environment = g_array_new(FALSE, FALSE, sizeof(struct fact));
    trace->counters = g_ptr_array_new_with_free_func((GDestroyNotify)counter_destroy);
    return trace;
}

void trace_destroy(struct trace *trace)
{
    if (!trace)
        return;
    g_datalist_clear(&trace->derived);
    if (trace->loader)
        trace->loader->destroy(trace->loader);
    for (size_t i = 0; i < RECORD_SETS; i++)
        records_deinit(&trace->records[i]);
    for (size_t i = 0; i < STACK_SETS; i++)
        stacks_deinit(&trace->stacks[i]);
    generic_events_deinit(&trace->generic);
    g_ptr_array_unref(trace->counters);
    g_array_unref(trace->environment);
    for (size_t part = 0; part < TRACE_PARTS; part++)
        g_array_unref(trace->facts[part]);
    g_array_unref(trace->gpus.list);
    keys_deinit(&trace->gpus.ordinals);
    g_ptr_array_unref(trace->kinds);
    keys_deinit(&trace->sampled_kinds);
    profile_destroy(trace->profile);
    keys_deinit(&trace->functions);
    keys_deinit(&trace->tracks);
    strings_destroy(trace->strings);
    g_clear_error(&trace->error);
    pthread_mutex_destroy(&trace->lock);
    g_free(trace->path);
    g_free(trace);
}

bool trace_check(const struct trace *trace, GError **error)
{
    if (!trace->error)
        return true;
    g_clear_error(error); /* whatever else went wrong followed from this */
    return fail(error, ERROR_INPUT, "%s: %s", trace->path, trace->error->message);
}

static struct census add_up(const struct trace *trace, uint64_t kinds)
{
    struct census all = {0};
    for (size_t kind = 0; kind < trace->kinds->len; kind++) {
        if (!has_kind(kinds, kind) ||
            (trace_kind(trace, kind)->repeats_ranges && has_kind(kinds, KIND_NVTX)))
            continue;
        g_assert(trace_kind(trace, kind)->depth >= DEPTH_COUNT);
        census_add(&all, &trace_kind(trace, kind)->census);
    }
    return all;
}

size_t trace_count(const struct trace *trace, uint64_t kinds)
{
    return add_up(trace, kinds).count;
}

struct interval trace_extent(const struct trace *trace)
{
    struct interval extent = add_up(trace, ALL_KIND_BITS & ~BIT(OTHER_KINDS)).bounds;
    if (!interval_length(extent))
        extent = add_up(trace, ALL_KIND_BITS).bounds;
    /* The profiler's set-up lies before 0, unless the whole capture was shifted there. */
    if (extent.end > trace->shift_ns)
        extent.start = MAX(extent.start, trace->shift_ns);
    return extent;
}

struct interval trace_extend(const struct trace *trace, struct interval extent,
                             struct interval more)
{
    more.start = MAX(more.start, trace->shift_ns);
    return more.end < more.start ? extent : interval_widen(extent, more);
}

bool trace_has_stray_kind(const struct trace *trace)
{
    struct interval extent = trace_extent(trace);
    for (size_t kind = BUILTIN_KINDS; kind < trace->kinds->len; kind++) {
        const struct census *census = &trace_kind(trace, kind)->census;
        if (census->count && (trace_kind_is_sampled(trace, kind) ||
                              interval_length(trace_extend(trace, extent, census->bounds)) >
                                  interval_length(extent)))
            return true;
    }
    return false;
}

bool trace_has_unmapped_gpu(const struct trace *trace, uint64_t kinds)
{
    for (size_t kind = 0; kind < trace->kinds->len; kind++)
        if (has_kind(kinds, kind) && trace_kind(trace, kind)->has_unmapped_gpu)
            return true;
    return false;
}

const char *trace_advice(const struct trace *trace, enum topic topic)
{
    return (trace->advise ? trace->advise(topic) : NULL) ?: "this format does not hold them";
}

char *trace_decoding_advice(const struct trace *trace, enum topic topic)
{
    return trace->loader ? trace->loader->advise_decoding(trace->loader, topic) : NULL;
}

/** Fails for a report that reads what it did not declare. */
static void expect_part(const struct trace *trace, enum trace_part part)
{
    g_assert(trace->parts & BIT(part));
}

const struct gpus *trace_gpus(const struct trace *trace)
{
    expect_part(trace, PART_GPUS);
    return &trace->gpus;
}

const struct gpu *trace_gpu(const struct trace *trace, int64_t gpu)
{
    const GArray *gpus = trace_gpus(trace)->list;
    for (size_t i = 0; i < gpus->len; i++)
        if (g_array_index(gpus, struct gpu, i).id == gpu)
            return &g_array_index(gpus, struct gpu, i);
    return NULL;
}

const struct session *trace_session(const struct trace *trace)
{
    expect_part(trace, PART_SESSION);
    return &trace->session;
}

const GPtrArray *trace_counters(const struct trace *trace)
{
    expect_part(trace, PART_COUNTERS);
    return trace->counters;
}

const struct stacks *trace_stacks(const struct trace *trace, enum stack_set set)
{
    expect_part(trace, PART_STACKS + set);
    return &trace->stacks[set];
}

const struct records *trace_records(const struct trace *trace, enum record_set set)
{
    expect_part(trace, PART_RECORDS + set);
    return &trace->records[set];
}

const struct generic_events *trace_generic(const struct trace *trace, enum trace_part part)
{
    expect_part(trace, part);
    return &trace->generic;
}

void *trace_derived(struct trace *trace, const char *name)
{
    return derived_find(&trace->derived, name);
}

void *trace_set_derived(struct trace *trace, const char *name, void *data, GDestroyNotify destroy)
{
    derived_keep(&trace->derived, name, data, destroy);
    return data;
}
