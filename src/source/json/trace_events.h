/* Streams a Trace Event file, the JSON of Chrome's tracing and of PyTorch, an event at a time. */
#pragma once

#include "base/numbers.h"
#include "source/unpack.h"

enum { MAX_EVENT_BYTES = 16 << 20, MAX_EVENT_ARGUMENTS = 256, MAX_JSON_DEPTH = 256 };

/** Not terminated. A list, an object, true or false is its JSON text. Absent or null: all zeros. */
struct json_text {
    const char *bytes;
    uint32_t size;
    bool is_number;
};

struct json_member {
    struct json_text name, value;
};

struct trace_event {
    struct json_text phase, name, category, pid, tid, time, duration, id;
    size_t argument_count; /* later ones are dropped */
    struct json_member arguments[MAX_EVENT_ARGUMENTS];
};

/** What they are given lasts for one call. */
struct event_listener {
    void (*event)(void *context, const struct trace_event *event);

    /** Gets the members beside "traceEvents", but for those over MAX_EVENT_BYTES. */
    void (*metadata)(void *context, const struct json_member *member);
    void *context;
};

/** Whether the file starts as a JSON object does, or a list of objects. */
bool starts_as_json(const struct file_head *head);

/** Unpacks a compressed file as it goes. Fails unless the file is whole and has a list of events.
 */
bool trace_events_read(const struct input *input, const struct event_listener *listener,
                       GError **error);

enum trace_likeness { NO_TRACE, PLAIN_TRACE, PYTORCH_TRACE };

/** A guess from the first MiB of the text. */
enum trace_likeness trace_likeness_of(const struct input *input);

bool json_text_is(struct json_text text, const char *word);

/** The number times 10^`digits`, rounded; also from a string. NO_VALUE if it is none, or too large.
 */
int64_t json_scaled(struct json_text text, int digits);
