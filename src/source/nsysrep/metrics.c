#include "source/nsysrep/metrics.h"

#include "source/nsysrep/rows.h"

#define SOURCE_NAME "GpuMetrics"

enum { SUMMARY_SOURCE = 13, SUMMARY_TYPE = 14, SUMMARY_GENERIC_COUNT = 15 };
enum { MAX_METRICS = 1 << 16 }; /* in all layouts together; a GPU has a few dozen */

/** As in the export's ENUM_NSYS_GENERIC_EVENT_FIELD_TYPE. */
enum number_type { NUMBER_SIGNED, NUMBER_UNSIGNED, NUMBER_FLOAT, NUMBER_DOUBLE };

static uint64_t source_of(uint64_t type_id)
{
    return type_id & ~(uint64_t)UINT32_MAX;
}

/** The source also writes one event with the end time and one that describes the metrics. */
static bool is_sample_type(uint64_t type_id)
{
    enum { END_TIME = 2, DESCRIPTIONS = 3 };
    uint32_t role = (uint32_t)type_id >> 8;
    return role != END_TIME && role != DESCRIPTIONS;
}

static bool find_string(struct protobuf strings, const char *wanted, uint64_t *id)
{
    *id = 0;
    for (struct protobuf text; protobuf_next_child(&strings, 1, &text); ++*id)
        if (protobuf_equals(text, wanted))
            return true;
    return false;
}

/** The upper halves of the ids of the sources with this name whose times need no conversion. */
static GHashTable *find_sources(struct protobuf summary, uint64_t name_id)
{
    enum { ID = 1, CLOCK = 2, NAME = 3, SESSION_CLOCK = 3 };
    GHashTable *sources = g_hash_table_new(NULL, NULL);
    for (struct protobuf source; protobuf_next_child(&summary, SUMMARY_SOURCE, &source);)
        if (protobuf_integer(source, NAME, UINT64_MAX) == name_id &&
            protobuf_integer(source, CLOCK, 0) == SESSION_CLOCK)
            g_hash_table_add(sources, GSIZE_TO_POINTER(protobuf_integer(source, ID, 0) >> 32));
    return sources;
}

static bool parse_metric(struct protobuf field, struct metric_field *metric)
{
    enum { NAME = 1, OFFSET = 2, SIZE = 3, IS_SIGNED = 4, TYPE = 8 };
    uint64_t offset = protobuf_integer(field, OFFSET, 0), size = protobuf_integer(field, SIZE, 0);
    /* Newer releases have a type where older ones have a flag. */
    uint64_t type = protobuf_integer(
        field, TYPE, protobuf_integer(field, IS_SIGNED, 0) ? NUMBER_SIGNED : NUMBER_UNSIGNED);
    *metric = (struct metric_field){protobuf_integer(field, NAME, 0), offset, size, type};
    if (offset > INT32_MAX || type > NUMBER_DOUBLE)
        return false;
    return type >= NUMBER_FLOAT ? size == (type == NUMBER_FLOAT ? 4 : 8) : size >= 1 && size <= 8;
}

static int compare_offsets(const void *a, const void *b)
{
    const struct metric_field *left = a, *right = b;
    return (left->offset > right->offset) - (left->offset < right->offset);
}

static int compare_types(const void *a, const void *b)
{
    const struct metric_layout *left = a, *right = b;
    return (left->type_id > right->type_id) - (left->type_id < right->type_id);
}

/** A layout that is not understood is left out, so that its samples count as undecoded. */
static void add_layout(GArray *layouts, struct protobuf type, size_t *room)
{
    g_autoptr(GArray) metrics = g_array_new(false, false, sizeof(struct metric_field));
    struct metric_layout layout = {protobuf_integer(type, 1, 0), protobuf_integer(type, 2, 0)};
    if (!is_sample_type(layout.type_id))
        return;
    for (struct protobuf field; protobuf_next_child(&type, 3, &field); --*room) {
        struct metric_field metric;
        if (*room == 0 || !parse_metric(field, &metric))
            return;
        layout.sample_size = MAX(layout.sample_size, metric.offset + metric.size);
        g_array_append_val(metrics, metric);
    }
    if (type.is_damaged || metrics->len == 0)
        return;
    g_array_sort(metrics, compare_offsets);
    layout.metrics = g_steal_pointer(&metrics);
    g_array_append_val(layouts, layout);
}

bool metric_layouts_init(struct metric_layouts *layouts, const struct nsysrep *file, GError **error)
{
    layouts->layouts = g_array_new(false, false, sizeof(struct metric_layout));
    local(frame_buffer) summary_buffer = {0};
    local(frame_buffer) strings_buffer = {0};
    struct protobuf summary, strings;
    if (!nsysrep_read(file, PART_SUMMARY, &summary_buffer, &summary, error))
        return false;
    if (protobuf_integer(summary, SUMMARY_GENERIC_COUNT, 1) == 0)
        return true;
    if (!nsysrep_read(file, PART_STRINGS, &strings_buffer, &strings, error))
        return false;
    uint64_t name_id;
    if (!find_string(strings, SOURCE_NAME, &name_id))
        return true;

    g_autoptr(GHashTable) sources = find_sources(summary, name_id);
    size_t room = MAX_METRICS;
    for (struct protobuf type; protobuf_next_child(&summary, SUMMARY_TYPE, &type);)
        if (g_hash_table_contains(sources, GSIZE_TO_POINTER(protobuf_integer(type, 1, 0) >> 32)))
            add_layout(layouts->layouts, type, &room);
    g_array_sort(layouts->layouts, compare_types);
    return !summary.is_damaged || nsysrep_malformed(file, PART_SUMMARY, error);
}

void metric_layouts_deinit(struct metric_layouts *layouts)
{
    if (!layouts->layouts)
        return;
    for (size_t i = 0; i < layouts->layouts->len; i++)
        g_array_unref(g_array_index(layouts->layouts, struct metric_layout, i).metrics);
    g_array_unref(layouts->layouts);
}

const struct metric_layout *metric_layouts_find(const struct metric_layouts *layouts,
                                                uint64_t type_id)
{
    struct metric_layout key = {type_id};
    const GArray *array = layouts->layouts;
    return array->len ? bsearch(&key, array->data, array->len, sizeof key, compare_types) : NULL;
}

bool metric_layouts_explain(const struct metric_layouts *layouts, uint64_t type_id)
{
    return !is_sample_type(type_id) && metric_layouts_find(layouts, type_id & ~UINT64_C(0xff00));
}

/** `size` is the metric's. */
static inline uint64_t read_bits(const struct metric_field *metric, const uint8_t *sample,
                                 size_t size)
{
    uint64_t bits = 0;
    memcpy(&bits, sample + metric->offset, size);
    uint64_t sign = metric->number_type == NUMBER_SIGNED ? UINT64_C(1) << (8 * size - 1) : 0;
    return (GUINT64_FROM_LE(bits) ^ sign) - sign;
}

static inline double read_real(const struct metric_field *metric, const uint8_t *sample,
                               size_t size)
{
    struct protobuf_field number = {.wire = size == 4 ? PROTOBUF_FIXED32 : PROTOBUF_FIXED64,
                                    .value = read_bits(metric, sample, size)};
    return metric->number_type >= NUMBER_FLOAT ? protobuf_real(&number) + 0.0
                                               : (double)(int64_t)number.value;
}

static void read_packed(const struct packed_samples *samples, size_t id, double *values)
{
    const struct metric_layout *layout = samples->layout;
    const struct metric_field metric = g_array_index(layout->metrics, struct metric_field, id);
    if (metric.size == 1 && metric.number_type <= NUMBER_UNSIGNED) {
        /* Most are percentages of one byte. */
        int sign = metric.number_type == NUMBER_SIGNED ? 0x80 : 0;
        for (size_t i = 0; i < samples->count; i++)
            values[i] = (samples->data[i][metric.offset] ^ sign) - sign;
        return;
    }
    for (size_t i = 0; i < samples->count; i++)
        values[i] = metric.size == 4 ? read_real(&metric, samples->data[i], 4)
                                     : read_real(&metric, samples->data[i], metric.size);
}

static void add_packed(const struct metric_layouts *layouts, const struct metric_layout *layout,
                       uint64_t time_ns, struct protobuf sample, struct batch *batch)
{
    if (!batch->packed)
        batch->packed = g_new0(struct packed_samples, batch->packed_count = layouts->layouts->len);
    struct packed_samples *own =
        &batch->packed[layout - (const struct metric_layout *)layouts->layouts->data];
    if (own->count == own->capacity) {
        size_t capacity = 2 * own->count + 16;
        *own = (struct packed_samples){(int64_t)layout->type_id,
                                       layout->metrics->len,
                                       own->count,
                                       capacity,
                                       g_renew(int64_t, own->times, capacity),
                                       read_packed,
                                       layout,
                                       g_renew(const uint8_t *, own->data, capacity)};
    }
    own->times[own->count] = (int64_t)time_ns;
    own->data[own->count++] = sample.at;
}

bool metrics_add_sample(const struct metric_layouts *layouts, const struct metric_layout *layout,
                        uint64_t time_ns, struct protobuf sample, struct rows *rows, GError **error)
{
    if (rows->scan->takes_packed) {
        add_packed(layouts, layout, time_ns, sample, &rows->batch);
        return true;
    }
    record_set_integer(rows->outer, METRIC_TIME, time_ns);
    record_set_integer(rows->outer, METRIC_TYPE, layout->type_id);
    for (size_t id = 0; id < layout->metrics->len; id++) {
        const struct metric_field *metric =
            &g_array_index(layout->metrics, struct metric_field, id);
        record_set_integer(rows->outer, METRIC_ID, id);
        if (metric->number_type >= NUMBER_FLOAT)
            record_set_real(rows->outer, METRIC_VALUE, read_real(metric, sample.at, metric->size));
        else
            record_set_integer(rows->outer, METRIC_VALUE,
                               read_bits(metric, sample.at, metric->size));
        if (!rows_add(rows, error))
            return false;
    }
    return true;
}

static void want_name(GHashTable *names, uint64_t id)
{
    g_hash_table_insert(names, GSIZE_TO_POINTER(id), g_new0(struct protobuf, 1));
}

static struct protobuf name_of(GHashTable *names, uint64_t id)
{
    return *(struct protobuf *)g_hash_table_lookup(names, GSIZE_TO_POINTER(id));
}

/** The names of all layouts and metrics by string id, found in one walk over the strings. */
static GHashTable *find_names(const GArray *layouts, struct protobuf strings)
{
    GHashTable *names = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    for (size_t i = 0; i < layouts->len; i++) {
        const struct metric_layout *layout = &g_array_index(layouts, struct metric_layout, i);
        want_name(names, layout->name_id);
        for (size_t id = 0; id < layout->metrics->len; id++)
            want_name(names, g_array_index(layout->metrics, struct metric_field, id).name_id);
    }
    size_t id = 0;
    for (struct protobuf text; protobuf_next_child(&strings, 1, &text); id++) {
        struct protobuf *name = g_hash_table_lookup(names, GSIZE_TO_POINTER(id));
        if (name)
            *name = text;
    }
    return names;
}

bool metrics_generate_names(const struct nsysrep *file, struct rows *rows, GError **error)
{
    const GArray *layouts = file->metrics.layouts;
    local(frame_buffer) buffer = {0};
    struct protobuf strings = {0};
    if (layouts->len && !nsysrep_read(file, PART_STRINGS, &buffer, &strings, error))
        return false;
    g_autoptr(GHashTable) names = find_names(layouts, strings);
    for (size_t i = 0; i < layouts->len; i++) {
        const struct metric_layout *layout = &g_array_index(layouts, struct metric_layout, i);
        record_set_integer(rows->outer, METRIC_TYPE, layout->type_id);
        record_set_integer(rows->outer, METRIC_SOURCE, source_of(layout->type_id));
        record_set_bytes(rows->outer, METRIC_TYPE_NAME, name_of(names, layout->name_id));
        for (size_t id = 0; id < layout->metrics->len; id++) {
            uint64_t name_id = g_array_index(layout->metrics, struct metric_field, id).name_id;
            record_set_integer(rows->outer, METRIC_ID, id);
            record_set_bytes(rows->outer, METRIC_NAME, name_of(names, name_id));
            if (!rows_add(rows, error))
                return false;
        }
    }
    return rows_flush(rows, 0, error);
}
