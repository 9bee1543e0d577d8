#include "import/nsys/counters.h"

#include "import/nsys/generic.h"
#include "import/nsys/metric_units.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#define SAMPLE_FIELDS                                        \
    {                                                        \
        {"typeId"}, {"metricId"}, {"timestamp", FIELD_TIME}, \
        {                                                    \
            "value", FIELD_REAL                              \
        }                                                    \
    }

const struct record_table gpu_metric_table = {"GPU_METRICS", SAMPLE_FIELDS};
static const struct record_table soc_metric_table = {"SOC_METRICS", SAMPLE_FIELDS};

static void warn(struct trace *trace, const char *text)
{
    if (text)
        build_fact(trace, PART_COUNTERS, true, "skipped", text);
}

static struct counter *create_counter(struct trace *trace, enum counter_source source,
                                      int64_t type_id, int64_t metric_id, uint32_t name)
{
    g_autofree char *numbered = g_strdup_printf("metric %" PRId64, metric_id);
    struct counter counter = (struct counter){source,
                                              name ? name : strings_add(trace->strings, numbered),
                                              source == COUNTER_GPU ? type_id & 0xff : NO_VALUE,
                                              type_id,
                                              metric_id,
                                              .end = NO_VALUE};
    return build_counter(trace, &counter);
}

static bool import_metric_table(struct importer *importer, enum counter_source source,
                                GError **error)
{
    enum { TYPE, METRIC, TIME, VALUE, NAME = TIME };

    struct record_table name_table = {source == COUNTER_GPU ? "TARGET_INFO_GPU_METRICS"
                                                            : "TARGET_INFO_SOC_METRICS",
                                      {{"typeId"}, {"metricId"}, {"metricName", FIELD_STRING}}};
    local(records) samples = {0};
    local(records) named = {0};
    if (!read_records(importer, source == COUNTER_GPU ? &gpu_metric_table : &soc_metric_table,
                      &samples, error) ||
        !read_records(importer, &name_table, &named, error))
        return false;
    warn(importer->trace, samples.warning);
    local(keys) names = {2, sizeof(uint32_t)};
    for (size_t row = 0; row < named.count; row++)
        *(uint32_t *)keys_at(&names, KEY(named.field[TYPE][row], named.field[METRIC][row])) =
            named.field[NAME][row];

    local(keys) all = {2, sizeof(struct counter *)};
    g_autofree uint32_t *order = sorted_rows(samples.count, samples.field[TIME], NULL);
    for (size_t i = 0; i < samples.count; i++) {
        double value = real_field(samples.field[VALUE][order[i]]);
        const int64_t key[] = {samples.field[TYPE][order[i]], samples.field[METRIC][order[i]]};
        if (!isfinite(value)) {
            warn(importer->trace, "skipped metric samples that have no value");
            continue;
        }
        struct counter **counter = keys_at(&all, key);
        if (!*counter)
            *counter = create_counter(importer->trace, source, key[0], key[1],
                                      *(uint32_t *)keys_at(&names, key));
        build_counter_sample(*counter, samples.field[TIME][order[i]], value);
    }
    return true;
}

/** The generic types that hold metrics which no table of metrics has given already. */
static void find_metric_types(struct trace *trace, struct keys *types)
{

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

static bool import_generic_metrics(struct importer *importer, GError **error)
{
    struct trace *trace = importer->trace;
    if (!import_generic_classes(importer, error))
        return false;
    local(keys) types = {1, sizeof(int)};
    find_metric_types(trace, &types);
    if (!types.count)
        return true;
    if (!import_generic_events(importer, error))
        return false;
    warn(trace, trace->generic.events.warning);
    const struct records *events = &trace->generic.events;
    local(keys) all = {2, sizeof(struct counter *)};
    g_autofree uint32_t *order = sorted_rows(events->count, events->field[GENERIC_TIME], NULL);
    for (size_t i = 0; i < events->count; i++) {
        int64_t type = events->field[GENERIC_TYPE][order[i]], position = 0;
        const int *source = keys_lookup(&types, &type);
        if (!source)
            continue;
        json_auto_t *data = generic_event_data(trace->strings, &trace->generic, order[i]);
        if (generic_is_unparsed(data)) {
            warn(trace, "skipped metric samples whose data is not a JSON object");
            continue;
        }
        for (void *field = json_object_iter(data); field;
             field = json_object_iter_next(data, field), position++) {
            double value;
            if (!generic_number(json_object_iter_value(field), &value))
                continue;
            uint32_t name = strings_add(trace->strings, json_object_iter_key(field));
            struct counter **counter = keys_at(&all, KEY(type, name));
            if (!*counter)
                *counter = create_counter(trace, *source, type, position, name);
            build_counter_sample(*counter, events->field[GENERIC_TIME][order[i]], value);
        }
    }
    return true;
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
    if (!claim_part(importer, PART_COUNTERS))
        return true;
    if (!import_metric_table(importer, COUNTER_GPU, error) ||
        !import_metric_table(importer, COUNTER_SOC, error) ||
        !import_generic_metrics(importer, error))
        return false;
    for (size_t i = 0; i < importer->trace->counters->len; i++)
        settle_metric_unit(importer->trace, importer->trace->counters->pdata[i]);
    g_ptr_array_sort(importer->trace->counters, compare_counters);
    return true;
}
