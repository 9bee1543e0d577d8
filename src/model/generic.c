#include "model/generic.h"

#include "base/numbers.h"
#include "base/sort.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static int compare_id(const void *id, const void *class)
{
    return compare_integers(*(const int64_t *)id, ((const struct generic_class *)class)->id);
}

const struct generic_class *generic_find(const GArray *classes, int64_t id)
{
    if (!classes || !classes->len)
        return NULL;
    return bsearch(&id, classes->data, classes->len, sizeof(struct generic_class), compare_id);
}

static json_t *value_json(const struct records *values, size_t row)
{
    if (values->field[GENERIC_SIGNED][row] != NO_VALUE)
        return json_integer(values->field[GENERIC_SIGNED][row]);
    int64_t bits = values->field[GENERIC_UNSIGNED][row];
    if (bits != NO_VALUE)
        return bits >= 0 ? json_integer(bits) : json_sprintf("%" PRIu64, (uint64_t)bits);
    if ((bits = values->field[GENERIC_DOUBLE][row]) == NO_VALUE)
        bits = values->field[GENERIC_FLOAT][row];
    double real;
    memcpy(&real, &bits, sizeof real);
    if (bits == NO_VALUE)
        return json_null();
    return isfinite(real) ? json_real(real) : json_string(real > 0 ? "Infinity" : "-Infinity");
}

static gboolean quote_unless_held(const GMatchInfo *match, GString *out, void *unused G_GNUC_UNUSED)
{
    g_autofree char *token = g_match_info_fetch(match, 0);
    json_auto_t *number = *token == '"' ? NULL : json_loads(token, JSON_DECODE_ANY, NULL);
    const char *quote = number || *token == '"' ? "" : "\"";
    g_string_append_printf(out, "%s%s%s", quote, token, quote);
    return FALSE;
}

json_t *generic_parse(const char *text)
{
    json_t *data = json_loads(text, JSON_ALLOW_NUL, NULL);
    if (data || !*text)
        return data;
    static GRegex *strings_and_numbers;
    if (g_once_init_enter(&strings_and_numbers))
        g_once_init_leave(
            &strings_and_numbers,
            g_regex_new("\"(?:[^\"\\\\]++|\\\\.)*+\"?|-?(?:nan|inf(?:inity)?|\\d[\\d.e+-]*)",
                        G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL));
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    g_autofree char *quoted =
        g_regex_replace_eval(strings_and_numbers, valid, -1, 0, 0, quote_unless_held, NULL, NULL);
    return quoted ? json_loads(quoted, JSON_ALLOW_NUL, NULL) : NULL;
}

static size_t first_value(const struct generic_events *generic, int64_t event)
{
    size_t low = 0;
    for (size_t high = generic->values.count; low < high;) {
        size_t middle = (low + high) / 2;
        if (generic->values.field[GENERIC_VALUE_EVENT][generic->value_order[middle]] < event)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

json_t *generic_event_data(const struct strings *strings, const struct generic_events *generic,
                           size_t row)
{
    int64_t *const *event = generic->events.field, *const *value = generic->values.field;
    const char *text = strings_get(strings, event[GENERIC_JSON][row]);
    json_t *data = generic_parse(text);
    if (json_is_object(data))
        return data;
    json_decref(data);

    data = json_object();
    const struct generic_class *type = generic_find(generic->types, event[GENERIC_TYPE][row]);
    const json_t *fields = type ? json_object_get(type->data, "Fields") : NULL;
    for (size_t i = first_value(generic, event[GENERIC_ID][row]); i < generic->values.count; i++) {
        uint32_t found = generic->value_order[i];
        if (value[GENERIC_VALUE_EVENT][found] != event[GENERIC_ID][row])
            break;
        int64_t index = value[GENERIC_VALUE_FIELD][found];
        const char *name =
            json_string_value(json_object_get(json_array_get(fields, index), "Name"));
        g_autofree char *numbered = name ? NULL : g_strdup_printf("field%" PRId64, index);
        json_object_set_new(data, name ? name : numbered, value_json(&generic->values, found));
    }
    if (*text && !json_object_size(data)) {
        g_autofree char *valid = g_utf8_make_valid(text, -1);
        json_object_set_new(data, GENERIC_UNPARSED, json_string(valid));
    }
    return data;
}

bool generic_number(const json_t *value, double *number)
{
    const char *text = json_string_value(value);
    char *end = NULL;
    *number = text ? g_ascii_strtod(text, &end) : json_number_value(value);
    return text ? end != text && !*end && isfinite(*number) : json_is_number(value);
}

const char *generic_event_name(const struct strings *strings, const struct generic_events *generic,
                               size_t row)
{
    const struct generic_class *type =
        generic_find(generic->types, generic->events.field[GENERIC_TYPE][row]);
    return strings_get(strings, type ? type->name : 0);
}

/** ftrace's "pid" is what user space calls a thread; the export may know the process too. */
int64_t generic_event_pid(const struct generic_events *generic, size_t row, const json_t *data)
{
    double pid;
    if (generic_number(json_object_get(data, "common_pid"), &pid) && pid >= 0 && pid <= UINT32_MAX)
        return (int64_t)pid;
    return generic->events.field[GENERIC_PID][row];
}

static void free_classes(GArray *classes)
{
    for (size_t i = 0; i < classes->len; i++)
        json_decref(g_array_index(classes, struct generic_class, i).data);
    g_array_unref(classes);
}

void generic_events_deinit(struct generic_events *generic)
{
    g_clear_pointer(&generic->sources, free_classes);
    g_clear_pointer(&generic->types, free_classes);
    records_deinit(&generic->events);
    records_deinit(&generic->values);
    g_clear_pointer(&generic->value_order, g_free);
}
