/* Kinds whose spans the file holds as separate begin and end events, or as samples. */
#include "base/memory.h"
#include "import/nsys/record_reader.h"

#include <inttypes.h>
#include <string.h>

struct builder {
    struct importer *importer;
    struct spans *spans;
    size_t capacity;
    struct keys tracks;
};

static void add_span(struct builder *builder, struct interval time, const char *name,
                     const struct track *track)
{
    struct trace *trace = builder->importer->trace;
    struct spans *spans = builder->spans;
    census_add(&spans->census, &(struct census){1, time});
    if (!spans->is_wanted)
        return;
    uint32_t number = trace_add_track(trace, track);
    if (keys_add(&builder->tracks, KEY(number)) == spans->tracks->len)
        g_array_append_val(spans->tracks, number);
    if (!horizon_includes(&trace->horizon, spans->kind, time, track->pid, NO_VALUE))
        return;
    if (spans->count == builder->capacity) {
        size_t capacity = builder->capacity = 2 * builder->capacity + 64;
        spans->start = array_resize(spans->start, capacity, sizeof *spans->start);
        spans->end = array_resize(spans->end, capacity, sizeof *spans->end);
        spans->name = array_resize(spans->name, capacity, sizeof *spans->name);
        spans->track = array_resize(spans->track, capacity, sizeof *spans->track);
    }
    size_t row = spans->count++;
    spans->start[row] = time.start;
    spans->end[row] = time.end;
    spans->name[row] = strings_add(trace->strings, name);
    spans->track[row] = number;
}

/** In a `struct keys` of things that may be running. */
struct opening {
    bool is_open;
    uint32_t row;
};

static void count_unended(struct builder *builder, const struct keys *openings)
{
    for (uint32_t i = 0; i < openings->count; i++)
        builder->spans->census.flaws[FLAW_NO_TIME] +=
            ((struct opening *)keys_value(openings, i))->is_open;
}

/** A thread runs from being scheduled in until its next scheduling event. */
static bool derive_running(struct builder *builder, GError **error G_GNUC_UNUSED)
{
    struct trace *trace = builder->importer->trace;
    local(records) events = trace_take_records(trace, RECORDS_SCHEDULING);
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
                builder,
                (struct interval){field[SCHEDULING_TIME][thread->row], field[SCHEDULING_TIME][row]},
                "running", &track);
        }
        *thread = (struct opening){field[SCHEDULING_IS_IN][row] > 0, row};
    }
    count_unended(builder, &threads);
    return !trace->error;
}

/** A context runs from the first of its repeated begin events to its end event. */
static bool derive_contexts(struct builder *builder, GError **error)
{
    enum { TIME, PID, GPU, CONTEXT, TAG };
    enum { TAG_END = 7, TAG_BEGIN = 8 };
    static const struct record_table table = {
        "GPU_CONTEXT_SWITCH_EVENTS|FECS_EVENTS",
        {{"timestamp", FIELD_TIME}, {"globalPid", FIELD_PID}, {"gpuId"}, {"contextId"}, {"tag"}}};
    local(records) events = {0};
    if (!read_records(builder->importer, &table, &events, error))
        return false;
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
            add_span(builder, (struct interval){field[TIME][context->row], field[TIME][row]},
                     "[GPU context]", &track);
            context->is_open = false;
        } else if (field[TAG][row] == TAG_END) {
            builder->spans->census.flaws[FLAW_NO_TIME]++;
        }
    }
    count_unended(builder, &contexts);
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

static void pair_task_event(struct builder *builder, const char *type, uint32_t row,
                            GHashTable *begun)
{
    struct trace *trace = builder->importer->trace;
    const int64_t *time = trace->generic.events.field[GENERIC_TIME];
    size_t begins = stem_length(type, begin_words);
    g_autofree char *stem = g_strndup(type, begins ? begins : stem_length(type, end_words));
    json_auto_t *data = generic_event_data(trace, &trace->generic, row);
    g_autofree char *engine = NULL;
    g_autofree char *identity = task_identity(stem, data, &engine);
    if (kind_of_engine(engine) != builder->spans->kind)
        return;
    GQueue *queue = g_hash_table_lookup(begun, identity);
    if (!queue)
        g_hash_table_insert(begun, g_strdup(identity), queue = g_queue_new());
    if (begins) {
        g_queue_push_tail(queue, GUINT_TO_POINTER(row));
    } else if (queue->length) {
        struct track track = BLANK_TRACK;
        track.domain = strings_add(trace->strings, "ftrace");
        add_span(builder,
                 (struct interval){time[GPOINTER_TO_UINT(g_queue_pop_head(queue))], time[row]},
                 engine, &track);
    } else {
        builder->spans->census.flaws[FLAW_NO_TIME]++;
    }
}

static void derive_engine_tasks(struct builder *builder)
{
    struct trace *trace = builder->importer->trace;
    trace_load(trace, PART_GENERIC_CLASSES);
    local(keys) types = {1, sizeof(uint32_t)};
    for (size_t i = 0; trace->generic.types && i < trace->generic.types->len; i++) {
        const struct generic_class *type =
            &g_array_index(trace->generic.types, struct generic_class, i);
        if (is_engine_event(trace_text(trace, type->name)))
            *(uint32_t *)keys_at(&types, &type->id) = type->name;
    }
    if (!types.count)
        return;
    trace_load(trace, PART_GENERIC_EVENTS);
    const struct records *events = &trace->generic.events;
    g_autofree uint32_t *order = sorted_rows(events->count, events->field[GENERIC_TIME], NULL);
    g_autoptr(GHashTable) begun =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_queue_free);
    for (size_t i = 0; i < events->count; i++) {
        const uint32_t *name = keys_lookup(&types, &events->field[GENERIC_TYPE][order[i]]);
        if (name)
            pair_task_event(builder, trace_text(trace, *name), order[i], begun);
    }
    g_autoptr(GList) queues = g_hash_table_get_values(begun);
    for (GList *queue = queues; queue; queue = queue->next)
        builder->spans->census.flaws[FLAW_NO_TIME] += ((GQueue *)queue->data)->length;
}

/** A sample that is 40% active becomes a span over the first 40% of its period. */
static void derive_engine_activity(struct builder *builder, const struct counter *counter)
{
    struct trace *trace = builder->importer->trace;
    const char *name = trace_text(trace, counter->name), *active = strstr(name, " Active");
    if (counter->source != COUNTER_SOC || !active || kind_of_engine(name) != builder->spans->kind)
        return;
    g_autofree char *engine = g_strndup(name, active - name);
    struct track track = BLANK_TRACK;
    track.domain = strings_add(trace->strings, "soc_metrics");
    for (size_t i = 0; i + 1 < counter->count; i++) {
        double share = CLAMP(counter->value[i], 0, 100) / 100;
        int64_t period = counter->time[i + 1] - counter->time[i];
        int64_t length = share == 1 ? period : (int64_t)(share * (double)period + 0.5);
        if (length)
            add_span(builder,
                     (struct interval){counter->time[i], counter->time[i] + MIN(length, period)},
                     engine, &track);
    }
}

static bool derive_engines(struct builder *builder, GError **error G_GNUC_UNUSED)
{
    derive_engine_tasks(builder);
    if (source_find_table(builder->importer->source, "SOC_METRICS")) {
        const GPtrArray *counters = trace_counters(builder->importer->trace);
        for (size_t i = 0; i < counters->len; i++)
            derive_engine_activity(builder, counters->pdata[i]);
    }
    return !builder->importer->trace->error;
}

static const struct {
    const char *table;
    bool (*derive)(struct builder *builder, GError **error);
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

bool import_derived_spans(struct importer *importer, struct spans *spans, GError **error)
{
    if (spans->is_loaded)
        return true;
    struct builder builder = {importer, spans, 0, {1}};
    spans->census = (struct census){0};
    g_array_set_size(spans->tracks, 0);
    bool ok = derivations[spans->kind].derive(&builder, error);
    keys_deinit(&builder.tracks);
    return ok;
}
