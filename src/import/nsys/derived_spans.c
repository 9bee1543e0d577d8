#include "import/nsys/derived_spans.h"

#include "import/nsys/counters.h"
#include "import/nsys/generic.h"

#include <inttypes.h>
#include <string.h>

/** One kind that is being derived. */
struct derivation {
    struct importer *importer;
    size_t kind;
    bool keeps_spans;
};

static void add_span(const struct derivation *derivation, struct interval time, const char *name,
                     const struct track *track)
{
    struct trace *trace = derivation->importer->trace;
    if (derivation->keeps_spans)
        build_span(trace, derivation->kind, time, strings_add(trace->strings, name),
                   build_track(trace, derivation->kind, track, false));
    else
        build_census(trace, derivation->kind, &(struct census){1, time});
}

static void count_unpaired(const struct derivation *derivation, size_t count)
{
    build_census(derivation->importer->trace, derivation->kind,
                 &(struct census){.flaws[FLAW_NO_TIME] = count});
}

static void inherit_warning(const struct derivation *derivation, const struct records *events)
{
    trace_kind(derivation->importer->trace, derivation->kind)->warning = events->warning;
}

/** In a `struct keys` of things that may be running. */
struct opening {
    bool is_open;
    uint32_t row;
};

static void count_unended(const struct derivation *derivation, const struct keys *openings)
{
    for (uint32_t i = 0; i < openings->count; i++)
        count_unpaired(derivation, ((struct opening *)keys_value(openings, i))->is_open);
}

enum { SCHEDULING_TIME, SCHEDULING_PID, SCHEDULING_TID, SCHEDULING_CORE, SCHEDULING_IS_IN };

const struct record_table scheduling_table = {"SCHED_EVENTS",
                                              {{"start", FIELD_TIME},
                                               {"globalPid|globalTid", FIELD_PID},
                                               {"globalTid", FIELD_TID},
                                               {"cpu"},
                                               {"isSchedIn"}}};

/** A thread runs from being scheduled in until its next scheduling event. */
static bool derive_running(const struct derivation *derivation, GError **error)
{
    local(records) events = {0};
    if (!read_records(derivation->importer, &scheduling_table, &events, error))
        return false;
    inherit_warning(derivation, &events);
    int64_t *const *field = events.field;
    g_autofree uint32_t *order = sorted_rows(events.count, field[SCHEDULING_TIME], NULL);
    local(keys) threads = {2, sizeof(struct opening)};
    for (size_t i = 0; i < events.count; i++) {
        uint32_t row = order[i];
        if (field[SCHEDULING_TID][row] == 0)
            continue; /* the kernel's idle task */
        struct opening *thread =
            keys_at(&threads, KEY(field[SCHEDULING_PID][row], field[SCHEDULING_TID][row]));
        if (thread->is_open) {
            struct track track = BLANK_TRACK;
            track.pid = field[SCHEDULING_PID][row];
            track.tid = field[SCHEDULING_TID][row];
            track.core = field[SCHEDULING_CORE][thread->row];
            add_span(
                derivation,
                (struct interval){field[SCHEDULING_TIME][thread->row], field[SCHEDULING_TIME][row]},
                "running", &track);
        }
        *thread = (struct opening){field[SCHEDULING_IS_IN][row] > 0, row};
    }
    count_unended(derivation, &threads);
    return true;
}

const struct record_table context_switch_table = {
    "GPU_CONTEXT_SWITCH_EVENTS|FECS_EVENTS",
    {{"timestamp", FIELD_TIME}, {"globalPid", FIELD_PID}, {"gpuId"}, {"contextId"}, {"tag"}}};

/** A context runs from the first of its repeated begin events to its end event. */
static bool derive_contexts(const struct derivation *derivation, GError **error)
{
    enum { TIME, PID, GPU, CONTEXT, TAG };
    enum { TAG_END = 7, TAG_BEGIN = 8 };
    local(records) events = {0};
    if (!read_records(derivation->importer, &context_switch_table, &events, error))
        return false;
    inherit_warning(derivation, &events);
    int64_t *const *field = events.field;
    g_autofree uint32_t *order = sorted_rows(events.count, field[TIME], NULL);
    local(keys) contexts = {2, sizeof(struct opening)};
    for (size_t i = 0; i < events.count; i++) {
        uint32_t row = order[i];
        struct opening *context = keys_at(&contexts, KEY(field[GPU][row], field[CONTEXT][row]));
        if (field[TAG][row] == TAG_BEGIN && !context->is_open) {
            *context = (struct opening){true, row};
        } else if (field[TAG][row] == TAG_END && context->is_open) {
            struct track track = BLANK_TRACK;
            track.pid = field[PID][context->row];
            track.gpu = field[GPU][row];
            track.context = field[CONTEXT][row];
            add_span(derivation, (struct interval){field[TIME][context->row], field[TIME][row]},
                     "[GPU context]", &track);
            context->is_open = false;
        } else if (field[TAG][row] == TAG_END) {
            count_unpaired(derivation, 1);
        }
    }
    count_unended(derivation, &contexts);
    return true;
}

static const char *const begin_words[] = {"_begin", "_start", "_enter", "_entry"};
static const char *const end_words[] = {"_end", "_stop", "_exit", "_finish"};

/** The length of `name` without the first of `words` that ends it, or 0. */
static size_t stem_length(const char *name, const char *const *words)
{
    for (size_t i = 0; i < G_N_ELEMENTS(begin_words); i++)
        if (g_str_has_suffix(name, words[i]))
            return strlen(name) - strlen(words[i]);
    return 0;
}

static bool is_engine_event(const char *name)
{
    return (stem_length(name, begin_words) || stem_length(name, end_words)) &&
           g_regex_match_simple("dla|pva|nvhost|host1x|nvenc|nvdec|nvjpg|(\\b|_)(vic|ofa|isp)",
                                name, G_REGEX_CASELESS, 0);
}

/** "task:engine:id": the fields that a begin event shares with its end event. */
static char *task_identity(const char *stem, const json_t *data, char **engine)
{
    static const char *const fields[] = {"name",         "engine",  "class_id", "syncpt_id",
                                         "syncpoint_id", "task_id", "job_id",   "syncpt_thresh",
                                         "threshold",    "id"};
    GString *identity = g_string_new(stem);
    const char *named = json_string_value(json_object_get(data, "name"));
    *engine = g_strdup(named && kind_of_engine(named) != KIND_ENGINE ? named : stem);
    for (size_t i = 0; i < G_N_ELEMENTS(fields); i++) {
        g_autofree char *value = json_dumps(json_object_get(data, fields[i]), JSON_ENCODE_ANY);
        g_string_append_printf(identity, ":%s", value ? value : "");
    }
    return g_string_free(identity, FALSE);
}

static void pair_task_event(const struct derivation *derivation, const char *type, uint32_t row,
                            GHashTable *begun)
{
    struct trace *trace = derivation->importer->trace;
    const int64_t *time = trace->generic.events.field[GENERIC_TIME];
    size_t begins = stem_length(type, begin_words);
    g_autofree char *stem = g_strndup(type, begins ? begins : stem_length(type, end_words));
    json_auto_t *data = generic_event_data(trace->strings, &trace->generic, row);
    g_autofree char *engine = NULL;
    g_autofree char *identity = task_identity(stem, data, &engine);
    if (kind_of_engine(engine) != derivation->kind)
        return;
    GQueue *queue = g_hash_table_lookup(begun, identity);
    if (!queue)
        g_hash_table_insert(begun, g_strdup(identity), queue = g_queue_new());
    if (begins) {
        g_queue_push_tail(queue, GUINT_TO_POINTER(row));
    } else if (queue->length) {
        struct track track = BLANK_TRACK;
        track.domain = strings_add(trace->strings, "ftrace");
        add_span(derivation,
                 (struct interval){time[GPOINTER_TO_UINT(g_queue_pop_head(queue))], time[row]},
                 engine, &track);
    } else {
        count_unpaired(derivation, 1);
    }
}

static bool derive_engine_tasks(const struct derivation *derivation, GError **error)
{
    struct trace *trace = derivation->importer->trace;
    if (!import_generic_classes(derivation->importer, error))
        return false;
    local(keys) types = {1, sizeof(uint32_t)};
    for (size_t i = 0; trace->generic.types && i < trace->generic.types->len; i++) {
        const struct generic_class *type =
            &g_array_index(trace->generic.types, struct generic_class, i);
        if (is_engine_event(trace_text(trace, type->name)))
            *(uint32_t *)keys_at(&types, &type->id) = type->name;
    }
    if (!types.count)
        return true;
    if (!import_generic_events(derivation->importer, error))
        return false;
    inherit_warning(derivation, &trace->generic.events);
    const struct records *events = &trace->generic.events;
    g_autofree uint32_t *order = sorted_rows(events->count, events->field[GENERIC_TIME], NULL);
    g_autoptr(GHashTable) begun =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_queue_free);
    for (size_t i = 0; i < events->count; i++) {
        const uint32_t *name = keys_lookup(&types, &events->field[GENERIC_TYPE][order[i]]);
        if (name)
            pair_task_event(derivation, trace_text(trace, *name), order[i], begun);
    }
    g_autoptr(GList) queues = g_hash_table_get_values(begun);
    for (GList *queue = queues; queue; queue = queue->next)
        count_unpaired(derivation, ((GQueue *)queue->data)->length);
    return true;
}

/** A sample that is 40% active becomes a span over the first 40% of its period. */
static void derive_engine_activity(const struct derivation *derivation,
                                   const struct counter *counter)
{
    struct trace *trace = derivation->importer->trace;
    const char *name = trace_text(trace, counter->name), *active = strstr(name, " Active");
    if (counter->source != COUNTER_SOC || !active || kind_of_engine(name) != derivation->kind)
        return;
    g_autofree char *engine = g_strndup(name, active - name);
    struct track track = BLANK_TRACK;
    track.domain = strings_add(trace->strings, "soc_metrics");
    /* The last sample has no successor, so it repeats the period before it. */
    int64_t period = 0, last = counter->time[counter->count - 1];
    for (size_t i = 0; i < counter->count; i++) {
        double share = CLAMP(counter->value[i], 0, 100) / 100;
        period = i + 1 < counter->count ? counter->time[i + 1] - counter->time[i]
                                        : MIN(period, MAX_TIME - last);
        int64_t length = share == 1 ? period : (int64_t)(share * (double)period + 0.5);
        if (length)
            add_span(derivation,
                     (struct interval){counter->time[i], counter->time[i] + MIN(length, period)},
                     engine, &track);
    }
    /* The idle rest of a period was observed too, so it belongs to the capture. */
    struct census *census = &trace_kind(trace, derivation->kind)->census;
    census->bounds.end = MAX(census->bounds.end, last + period);
}

static bool derive_engines(const struct derivation *derivation, GError **error)
{
    struct importer *importer = derivation->importer;
    if (!derive_engine_tasks(derivation, error))
        return false;
    if (!source_find_table(importer->source, "SOC_METRICS"))
        return true;
    if (!import_counters(importer, error) || !import_all_samples(importer, error))
        return false;
    for (size_t i = 0; i < importer->trace->counters->len; i++)
        derive_engine_activity(derivation, importer->trace->counters->pdata[i]);
    return true;
}

static const struct {
    const char *table;
    bool (*derive)(const struct derivation *derivation, GError **error);
} derivations[BUILTIN_KINDS] = {
    [KIND_CPU] = {"SCHED_EVENTS", derive_running},
    [KIND_GPU_CONTEXT] = {"GPU_CONTEXT_SWITCH_EVENTS", derive_contexts},
    [KIND_DLA] = {"GENERIC_EVENTS", derive_engines},
    [KIND_PVA] = {"GENERIC_EVENTS", derive_engines},
    [KIND_ENGINE] = {"GENERIC_EVENTS", derive_engines},
};

const char *derived_kind_table(size_t kind)
{
    return kind < BUILTIN_KINDS ? derivations[kind].table : NULL;
}

bool import_derived_spans(struct importer *importer, size_t kind, bool keeps_spans, GError **error)
{
    build_recount(importer->trace, kind);
    if (!derivations[kind].derive(&(struct derivation){importer, kind, keeps_spans}, error))
        return false;
    if (keeps_spans)
        build_kind_done(importer->trace, kind);
    return true;
}
