/* Generic events: records whose fields the capture itself describes, such as ftrace's. */
#pragma once

#include "base/strings.h"
#include "model/records.h"

#include <glib.h>
#include <jansson.h>
#include <stdbool.h>

/** A source of events, or a type of event. */
struct generic_class {
    int64_t id;
    int64_t source_id; /* of a type */
    uint32_t name;     /* a string */
    json_t *data;      /* an object that describes it */
};

enum generic_field {
    GENERIC_TIME,
    GENERIC_RAW_TIME,
    GENERIC_TYPE,
    GENERIC_PID,
    GENERIC_TID,
    GENERIC_JSON,
    GENERIC_ID
};
enum generic_value_field {
    GENERIC_VALUE_EVENT,
    GENERIC_VALUE_FIELD,
    GENERIC_SIGNED,
    GENERIC_UNSIGNED,
    GENERIC_FLOAT,
    GENERIC_DOUBLE
};

struct generic_events {
    GArray *sources, *types; /* of struct generic_class, by id */
    struct records events;   /* enum generic_field; GENERIC_JSON is a string */
    struct records values;   /* enum generic_value_field; the floats hold a double's bits */
    uint32_t *value_order;   /* rows of `values`, by event */
};

/** NULL if the file does not describe it. */
const struct generic_class *generic_find(const GArray *classes, int64_t id);

/** New JSON, or NULL. Numbers that Jansson cannot hold, such as 2^63 and NaN, become strings. */
json_t *generic_parse(const char *text);

/** An event's fields as a new JSON object, whichever way the file stores them. */
json_t *generic_event_data(const struct strings *strings, const struct generic_events *generic,
                           size_t row);

/** The one key of an event's data if that was no JSON object. Its value is the file's text. */
#define GENERIC_UNPARSED "(unparsed)"

static inline bool generic_is_unparsed(const json_t *data)
{
    return json_object_get(data, GENERIC_UNPARSED);
}

/** The name of an event's type; "" if it has none. */
const char *generic_event_name(const struct strings *strings, const struct generic_events *generic,
                               size_t row);

/** An event's process, by its `data` or else by the file; or NO_VALUE. */
int64_t generic_event_pid(const struct generic_events *generic, size_t row, const json_t *data);

/** Older exports write numbers as JSON strings. False if `value` is no number in either form. */
bool generic_number(const json_t *value, double *number);

void generic_events_deinit(struct generic_events *generic);
