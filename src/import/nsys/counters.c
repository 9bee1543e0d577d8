#include "import/nsys/counters.h"

#include "import/nsys/generic.h"
#include "import/nsys/metric_reader.h"
#include "import/nsys/metric_units.h"

static void warn(struct trace *trace, const char *text)
{
    if (text)
        build_fact(trace, PART_COUNTERS, true, "skipped", text);
}

bool plan_counters(struct importer *importer, GPtrArray *scans, GError **error)
{
    for (enum counter_source source = COUNTER_GPU; source <= COUNTER_SOC; source++) {
        g_autoptr(GError) cause = NULL;
        struct metric_reader **reader = &importer->metrics[source];
        *reader = *reader ?: metric_reader_create(importer, source, &cause);
        if (cause) {
            g_propagate_error(error, g_steal_pointer(&cause));
            return false;
        }
        if (*reader)
            g_ptr_array_add(scans, metric_reader_survey(*reader));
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

static void settle_generic_metric(struct trace *trace, struct counter *counter)
{
    bool is_clock = is_clock_metric(trace_text(trace, counter->name));
    struct value_range values = NO_VALUES;
    for (double *value = counter->value; value < counter->value + counter->count; value++) {
        *value = is_clock ? unwrapped_clock(*value) : *value;
        values = value_range_widen(values, (struct value_range){*value, *value});
    }
    settle_metric_unit(trace, counter, values);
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
                *counter = build_metric(trace, *source, type, position, name);
            build_counter_sample(*counter, events->field[GENERIC_TIME][order[i]], value);
        }
    }
    for (uint32_t i = 0; i < all.count; i++)
        settle_generic_metric(trace, *(struct counter **)keys_value(&all, i));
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
    g_autoptr(GPtrArray) scans = g_ptr_array_new();
    if (!importer->metrics[COUNTER_GPU] && !importer->metrics[COUNTER_SOC] &&
        (!plan_counters(importer, scans, error) ||
         (scans->len &&
          !source_scan(importer->source, (struct scan **)scans->pdata, scans->len, error))))
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(importer->metrics); i++)
        if (importer->metrics[i] && !metric_reader_add_counters(importer->metrics[i], error))
            return false;
    if (!import_generic_metrics(importer, error))
        return false;
    g_ptr_array_sort(importer->trace->counters, compare_counters);
    return true;
}

bool import_exact_samples(struct importer *importer, const struct intervals *exact, GError **error)
{
    if (importer->claimed_parts & BIT(PART_COUNTER_SAMPLES))
        return true;
    for (size_t i = 0; i < G_N_ELEMENTS(importer->metrics); i++)
        if (importer->metrics[i] && !metric_reader_fill(importer->metrics[i], exact, error))
            return false;
    return true;
}

bool import_all_samples(struct importer *importer, GError **error)
{
    bool ok = import_exact_samples(importer, NULL, error);
    claim_part(importer, PART_COUNTER_SAMPLES);
    return ok;
}
