/* GPU and SoC metrics, from their own tables or, in older exports, from generic events. */
#include "import/nsys/record_reader.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

struct series {
    struct counter *counter;
    size_t capacity;
};

static struct counter *create_counter(struct trace *trace, enum counter_source source,
                                      int64_t type_id, int64_t metric_id, uint32_t name)
{
    g_autofree char *numbered = g_strdup_printf("metric %" PRId64, metric_id);
    struct counter *counter = g_new(struct counter, 1);
    *counter = (struct counter){source,
                                name ? name : strings_add(trace->strings, numbered),
                                source == COUNTER_GPU ? type_id & 0xff : NO_VALUE,
                                type_id,
                                metric_id,
                                .end = NO_VALUE};
    g_ptr_array_add(trace->counters, counter);
    return counter;
}

/** Samples must come in time order. */
static void add_sample(struct series *series, int64_t time, double value)
{
    struct counter *counter = series->counter;
    if (counter->count == series->capacity) {
        series->capacity += series->capacity / 2 + 16;
        counter->time = g_renew(int64_t, counter->time, series->capacity);
        counter->value = g_renew(double, counter->value, series->capacity);
    }
    counter->time[counter->count] = time;
    counter->value[counter->count++] = value;
}

static bool import_metric_table(struct importer *importer, enum counter_source source,
                                GError **error)
{
    enum { TYPE, METRIC, TIME, VALUE, NAME = TIME };
    struct record_table sample_table = {
        source == COUNTER_GPU ? "GPU_METRICS" : "SOC_METRICS",
        {{"typeId"}, {"metricId"}, {"timestamp", FIELD_TIME}, {"value", FIELD_REAL}}};
    struct record_table name_table = {source == COUNTER_GPU ? "TARGET_INFO_GPU_METRICS"
                                                            : "TARGET_INFO_SOC_METRICS",
                                      {{"typeId"}, {"metricId"}, {"metricName", FIELD_STRING}}};
    local(records) samples = {0};
    local(records) named = {0};
    if (!read_records(importer, &sample_table, &samples, error) ||
        !read_records(importer, &name_table, &named, error))
        return false;
    local(keys) names = {2, sizeof(uint32_t)};
    for (size_t row = 0; row < named.count; row++)
        *(uint32_t *)keys_at(&names, KEY(named.field[TYPE][row], named.field[METRIC][row])) =
            named.field[NAME][row];

    local(keys) all = {2, sizeof(struct series)};
    g_autofree uint32_t *order = sorted_rows(samples.count, samples.field[TIME], NULL);
    for (size_t i = 0; i < samples.count; i++) {
        double value = real_field(samples.field[VALUE][order[i]]);
        const int64_t key[] = {samples.field[TYPE][order[i]], samples.field[METRIC][order[i]]};
        if (!isfinite(value)) {
            trace_add_fact(importer->trace, true, "skipped",
                           "skipped metric samples that have no value");
            continue;
        }
        struct series *series = keys_at(&all, key);
        if (!series->counter)
            series->counter = create_counter(importer->trace, source, key[0], key[1],
                                             *(uint32_t *)keys_at(&names, key));
        add_sample(series, samples.field[TIME][order[i]], value);
    }
    return true;
}

/** The generic types that hold metrics which no table of metrics has given already. */
static void find_metric_types(struct trace *trace, struct keys *types)
{
    trace_load(trace, PART_GENERIC_CLASSES);
    for (size_t i = 0; trace->generic.types && i < trace->generic.types->len; i++) {
        const struct generic_class *type =
            &g_array_index(trace->generic.types, struct generic_class, i);
        const struct generic_class *source = generic_find(trace->generic.sources, type->source_id);
        g_autofree char *names = g_strconcat(trace_text(trace, source ? source->name : 0), " ",
                                             trace_text(trace, type->name), NULL);
        bool is_new =
            g_regex_match_simple("(gpu|soc|general|generic) ?metrics", names, G_REGEX_CASELESS, 0);
        for (size_t c = 0; c < trace->counters->len; c++)
            is_new &= ((struct counter *)trace->counters->pdata[c])->type_id != type->id;
        if (is_new)
            *(int *)keys_at(types, &type->id) =
                g_regex_match_simple("soc ?metrics", names, G_REGEX_CASELESS, 0) ? COUNTER_SOC
                                                                                 : COUNTER_GPU;
    }
}

static void import_generic_metrics(struct trace *trace)
{
    local(keys) types = {1, sizeof(int)};
    find_metric_types(trace, &types);
    if (!types.count)
        return;
    trace_load(trace, PART_GENERIC_EVENTS);
    const struct records *events = &trace->generic.events;
    local(keys) all = {2, sizeof(struct series)};
    g_autofree uint32_t *order = sorted_rows(events->count, events->field[GENERIC_TIME], NULL);
    for (size_t i = 0; i < events->count; i++) {
        int64_t type = events->field[GENERIC_TYPE][order[i]], position = 0;
        const int *source = keys_lookup(&types, &type);
        if (!source)
            continue;
        json_auto_t *data = generic_event_data(trace, &trace->generic, order[i]);
        for (void *field = json_object_iter(data); field;
             field = json_object_iter_next(data, field), position++) {
            double value;
            if (!generic_number(json_object_iter_value(field), &value))
                continue;
            uint32_t name = strings_add(trace->strings, json_object_iter_key(field));
            struct series *series = keys_at(&all, KEY(type, name));
            if (!series->counter)
                series->counter = create_counter(trace, *source, type, position, name);
            add_sample(series, events->field[GENERIC_TIME][order[i]], value);
        }
    }
}

static int compare_counters(const void *first, const void *second)
{
    const struct counter *a = *(struct counter *const *)first,
                         *b = *(struct counter *const *)second;
    return compare_integers(a->source, b->source) ?: compare_integers(a->gpu, b->gpu) ?:
           compare_integers(a->type_id, b->type_id) ?: compare_integers(a->metric_id, b->metric_id);
}

bool import_counters(struct importer *importer, GError **error)
{
    if (!import_metric_table(importer, COUNTER_GPU, error) ||
        !import_metric_table(importer, COUNTER_SOC, error))
        return false;
    import_generic_metrics(importer->trace);
    g_ptr_array_sort(importer->trace->counters, compare_counters);
    return !importer->trace->error;
}
