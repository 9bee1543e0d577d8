#include "model/trace.h"

#include <string.h>

static void spans_destroy(void *pointer)
{
    struct spans *spans = pointer;
    spans_unload(spans);
    g_array_unref(spans->tracks);
    g_free(spans);
}

struct trace *trace_create(const char *path)
{
    struct trace *trace = g_new0(struct trace, 1);
    trace->path = g_strdup(path);
    trace->strings = strings_create();
    trace->tracks.width = sizeof(struct track) / sizeof(int64_t);
    trace->functions.width = FUNCTION_KEY_WIDTH;
    trace->horizon.correlations = (struct keys){1, sizeof(struct interval)};
    trace->kinds = g_ptr_array_new_with_free_func(spans_destroy);
    for (size_t kind = 0; kind < BUILTIN_KINDS; kind++)
        trace_add_kind(trace, "")->about = builtin_kinds[kind];
    trace->gpus =
        (struct gpus){g_array_new(FALSE, FALSE, sizeof(struct gpu)), {2, sizeof(int64_t)}};
    trace->session = (struct session){NO_VALUE, NO_VALUE};
    trace->facts = g_array_new(FALSE, FALSE, sizeof(struct fact));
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
    g_array_unref(trace->facts);
    g_array_unref(trace->gpus.list);
    keys_deinit(&trace->gpus.ordinals);
    g_ptr_array_unref(trace->kinds);
    keys_deinit(&trace->horizon.correlations);
    keys_deinit(&trace->functions);
    keys_deinit(&trace->tracks);
    strings_destroy(trace->strings);
    g_clear_error(&trace->error);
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

uint32_t trace_add_track(struct trace *trace, const struct track *track)
{
    return keys_add(&trace->tracks, (const int64_t *)track);
}

struct spans *trace_add_kind(struct trace *trace, const char *name)
{
    struct spans *spans = g_new0(struct spans, 1);
    spans->kind = trace->kinds->len;
    spans->about.name = spans->about.what = trace_text(trace, strings_add(trace->strings, name));
    spans->tracks = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    g_ptr_array_add(trace->kinds, spans);
    return spans;
}

void trace_add_fact(struct trace *trace, bool is_warning, const char *topic, const char *text)
{
    struct fact fact = {strings_add(trace->strings, topic), strings_add(trace->strings, text),
                        is_warning};
    for (size_t i = 0; i < trace->facts->len; i++) {
        const struct fact *known = &g_array_index(trace->facts, struct fact, i);
        if (known->topic == fact.topic && known->text == fact.text)
            return;
    }
    g_array_append_val(trace->facts, fact);
}

void trace_load(struct trace *trace, enum trace_part part)
{
    if (trace->has_part[part] || !trace->loader || trace->error)
        return;
    trace->has_part[part] = true;
    trace->loader->load_part(trace->loader, part, &trace->error);
}

const struct gpus *trace_gpus(struct trace *trace)
{
    trace_load(trace, PART_GPUS);
    return &trace->gpus;
}

const struct gpu *trace_gpu(struct trace *trace, int64_t gpu)
{
    const GArray *gpus = trace_gpus(trace)->list;
    for (size_t i = 0; i < gpus->len; i++)
        if (g_array_index(gpus, struct gpu, i).id == gpu)
            return &g_array_index(gpus, struct gpu, i);
    return NULL;
}

const struct session *trace_session(struct trace *trace)
{
    trace_load(trace, PART_SESSION);
    return &trace->session;
}

const GPtrArray *trace_counters(struct trace *trace)
{
    trace_load(trace, PART_COUNTERS);
    return trace->counters;
}

const struct stacks *trace_stacks(struct trace *trace, enum stack_set set)
{
    trace_load(trace, PART_STACKS + set);
    return &trace->stacks[set];
}

const struct records *trace_records(struct trace *trace, enum record_set set)
{
    trace_load(trace, PART_RECORDS + set);
    return &trace->records[set];
}

void trace_want_records(struct trace *trace, enum record_set set)
{
    trace->wants_records[set] = true;
}

struct records trace_take_records(struct trace *trace, enum record_set set)
{
    struct records records = *trace_records(trace, set);
    trace->records[set] = (struct records){0};
    trace->has_part[PART_RECORDS + set] = trace->wants_records[set] = false;
    return records;
}

void *trace_derived(struct trace *trace, const char *name)
{
    return g_datalist_get_data(&trace->derived, name);
}

void *trace_set_derived(struct trace *trace, const char *name, void *data, GDestroyNotify destroy)
{
    g_datalist_set_data_full(&trace->derived, name, data, destroy);
    return data;
}
