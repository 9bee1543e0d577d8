#include "source/ncurep/result.h"

enum {
    RESULT_THREAD = 1,
    RESULT_MANGLED_NAME = 5,
    RESULT_SHORT_NAME,
    RESULT_NAME,
    RESULT_GRID = 10,
    RESULT_BLOCK,
    RESULT_METRIC = 13,
    RESULT_CONTEXT = 22,
    RESULT_STREAM,
};
enum { METRIC_NAME = 1, METRIC_VALUE, METRIC_INSTANCE, METRIC_IS_TIMED };
enum { INSTANCE_KEY = 1, INSTANCE_VALUE };
enum { VALUE_TEXT = 1, VALUE_FLOAT, VALUE_DOUBLE, VALUE_UINT32, VALUE_UINT64 };

uint32_t ncu_intern(struct strings *strings, struct protobuf text)
{
    size_t size = MIN(protobuf_size(text), NCU_MAX_TEXT);
    return size ? strings_intern(strings, (const char *)text.at, size) : 0;
}

static bool decode_value(struct protobuf message, struct ncu_value *value)
{
    for (struct protobuf_field field; protobuf_next(&message, &field);) {
        if (field.number > VALUE_UINT64)
            continue;
        double real = protobuf_real(&field);
        if (field.wire == PROTOBUF_BYTES)
            *value = (struct ncu_value){NCU_TEXT, .text = field.bytes};
        else if (field.wire == PROTOBUF_VARINT)
            *value = (struct ncu_value){NCU_INTEGER, field.value, real};
        else
            *value =
                (struct ncu_value){NCU_REAL, real >= 0 && real < 0x1p64 ? (uint64_t)real : 0, real};
    }
    return !message.is_damaged;
}

static bool decode_instance(struct protobuf message, struct ncu_instance *instance)
{
    *instance = (struct ncu_instance){0};
    for (struct protobuf_field field; protobuf_next(&message, &field);)
        if (field.number <= INSTANCE_VALUE &&
            !decode_value(field.bytes,
                          field.number == INSTANCE_KEY ? &instance->key : &instance->value))
            return false;
    return !message.is_damaged;
}

bool ncu_next_instance(struct protobuf *instances, struct ncu_instance *instance)
{
    struct protobuf message;
    return protobuf_next_child(instances, METRIC_INSTANCE, &message) &&
           decode_instance(message, instance);
}

static bool add_metric(struct ncu_result *result, struct protobuf message, const GArray *names,
                       GError **error)
{
    struct ncu_metric metric = {.instances = message};
    struct ncu_instance instance;
    uint64_t name = 0;
    bool is_sound = true;
    for (struct protobuf_field field; is_sound && protobuf_next(&message, &field);) {
        if (field.number == METRIC_NAME) {
            name = field.value;
        } else if (field.number == METRIC_VALUE) {
            is_sound = decode_value(field.bytes, &metric.value);
        } else if (field.number == METRIC_IS_TIMED) {
            metric.is_timed = field.value == 1;
        } else if (field.number == METRIC_INSTANCE && field.wire == PROTOBUF_BYTES) {
            is_sound = decode_instance(field.bytes, &instance);
            metric.instance_count++;
        }
    }
    if (!is_sound || message.is_damaged)
        return fail(error, ERROR_INPUT, "is damaged: a metric is malformed");
    if (name >= names->len)
        return fail(error, ERROR_INPUT, "is damaged: a metric's name is not in the string table");
    metric.name = g_array_index(names, uint32_t, name);
    *(struct ncu_metric *)keys_at(&result->metrics, KEY(metric.name)) = metric;
    return true;
}

static void decode_extent(struct protobuf message, uint64_t *extent)
{
    for (uint32_t axis = 0; axis < 3; axis++)
        extent[axis] = protobuf_integer(message, axis + 1, 0);
}

bool ncu_result_init(struct ncu_result *result, struct protobuf message, struct strings *strings,
                     const GArray *names, GError **error)
{
    result->message = message;
    result->metrics = (struct keys){1, sizeof(struct ncu_metric)};
    for (struct protobuf_field field; protobuf_next(&message, &field);) {
        if (field.number == RESULT_METRIC && !add_metric(result, field.bytes, names, error))
            return false;
        if (field.number == RESULT_THREAD)
            result->thread = field.value;
        else if (field.number == RESULT_CONTEXT)
            result->context = field.value;
        else if (field.number == RESULT_STREAM)
            result->stream = field.value;
        else if (field.number == RESULT_MANGLED_NAME)
            result->mangled_name = ncu_intern(strings, field.bytes);
        else if (field.number == RESULT_SHORT_NAME)
            result->short_name = ncu_intern(strings, field.bytes);
        else if (field.number == RESULT_NAME)
            result->name = ncu_intern(strings, field.bytes);
        else if (field.number == RESULT_GRID || field.number == RESULT_BLOCK)
            decode_extent(field.bytes, field.number == RESULT_GRID ? result->grid : result->block);
    }
    return !message.is_damaged || fail(error, ERROR_INPUT, "is damaged: it is malformed");
}

void ncu_result_deinit(struct ncu_result *result)
{
    keys_deinit(&result->metrics);
}

const struct ncu_metric *ncu_find(const struct ncu_result *result, struct strings *strings,
                                  const char *name)
{
    return keys_lookup(&result->metrics, KEY(strings_add(strings, name)));
}
