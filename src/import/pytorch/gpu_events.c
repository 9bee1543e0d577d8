/* Kernels, copies, synchronisations, overhead and GPU memory. */
#include "import/kernel_naming.h"
#include "import/nsys/span_tables.h"
#include "import/pytorch/importer.h"

#include <string.h>

/** "None" is -1, with or without its sign. */
static int64_t field_id(const struct event_reading *reading, enum field field)
{
    int64_t id = field_integer(reading, field);
    return id < 0 || id == UINT32_MAX ? NO_VALUE : id;
}

static int64_t field_size(const struct event_reading *reading, enum field field)
{
    int64_t bytes = field_integer(reading, field);
    return bytes < 0 ? NO_VALUE : bytes;
}

static uint32_t draft_track(const struct event_reading *reading, size_t kind)
{
    enum { MAX_GPU = 0xffff };
    struct track track = BLANK_TRACK;
    if (kind != KIND_OVERHEAD) {
        int64_t device = reading->fields[FIELD_DEVICE].size ? field_id(reading, FIELD_DEVICE)
                                                            : json_scaled(reading->event->pid, 0);
        track.gpu = track.ordinal = (uint64_t)device <= MAX_GPU ? device : NO_VALUE;
        track.context = field_id(reading, FIELD_CONTEXT);
        track.stream = reading->fields[FIELD_STREAM].size ? field_id(reading, FIELD_STREAM)
                                                          : json_scaled(reading->event->tid, 0);
    }
    return keys_add(&reading->import->drafts, (const int64_t *)&track);
}

static size_t add_span(const struct event_reading *reading, size_t kind, struct interval time,
                       uint32_t name)
{
    struct trace *trace = reading->import->trace;
    size_t row = build_span(trace, kind, time, name, draft_track(reading, kind));
    build_attribute(trace, kind, row, ATTR_CORRELATION, field_id(reading, FIELD_CORRELATION));
    if (field_id(reading, FIELD_GRAPH_NODE) > 0)
        build_attribute(trace, kind, row, ATTR_GRAPH_NODE, field_id(reading, FIELD_GRAPH_NODE));
    add_arguments(reading, kind, row, false);
    return row;
}

static size_t add_labelled_span(const struct event_reading *reading, size_t kind,
                                struct interval time, int64_t code)
{
    return add_span(reading, kind, time,
                    strings_add(reading->import->trace->strings, span_label(kind, code)));
}

/** `list` is "[x, y, z]". */
static void add_axes(struct trace *trace, size_t row, enum attribute first, struct json_text list)
{
    for (uint32_t axis = 0, start = 1; axis < 3 && start < list.size; axis++) {
        uint32_t end = start;
        while (end < list.size && g_ascii_isdigit(list.bytes[end]))
            end++;
        int64_t size = json_scaled((struct json_text){list.bytes + start, end - start}, 0);
        build_attribute(trace, KIND_KERNEL, row, first + axis,
                        size <= UINT32_MAX ? size : NO_VALUE);
        start = end + strlen(", ");
    }
}

static void add_kernel(const struct event_reading *reading, struct interval time)
{
    struct trace *trace = reading->import->trace;
    struct kernel_naming naming = name_kernel_from(trace, &reading->import->namings, reading->name);
    size_t row = add_span(reading, KIND_KERNEL, time, naming.full);
    build_attribute(trace, KIND_KERNEL, row, ATTR_SHORT_NAME, naming.base);
    if (naming.mangled != NO_VALUE)
        build_attribute(trace, KIND_KERNEL, row, ATTR_MANGLED_NAME, naming.mangled);
    build_attribute(trace, KIND_KERNEL, row, ATTR_REGISTERS, field_id(reading, FIELD_REGISTERS));
    add_axes(trace, row, ATTR_GRID_X, reading->fields[FIELD_GRID]);
    add_axes(trace, row, ATTR_BLOCK_X, reading->fields[FIELD_BLOCK]);
}

/** The place in the list of the first word that the text has; 0 if none. */
static int64_t code_in(const char *text, const char *const *words)
{
    for (int64_t code = 1; words[code - 1]; code++)
        if (strstr(text, words[code - 1]))
            return code;
    return 0;
}

/** `text` starts with its name. AMD's "Host" does not say whether the memory is pinned. */
static int64_t memory_named(const char *text)
{
    enum { LAST_MEMORY_KIND = 6 };
    int64_t found = NO_VALUE;
    for (int64_t kind = 0; text && kind <= LAST_MEMORY_KIND; kind++)
        if (g_str_has_prefix(text, memory_kind_name(kind)))
            found = kind;
    return found;
}

static const char *after(const char *text, const char *mark)
{
    const char *found = strstr(text, mark);
    return found ? found + strlen(mark) : NULL;
}

/** They are named "Memcpy HtoD (Pageable -> Device)" and "Memset (Device)". */
static void add_transfer(const struct event_reading *reading, size_t kind, struct interval time)
{
    static const char *const directions[] = {"HtoD", "DtoH", "HtoA", "AtoH", "AtoA", "AtoD",
                                             "DtoA", "DtoD", "HtoH", "PtoP", NULL};
    struct trace *trace = reading->import->trace;
    const char *name = trace_text(trace, reading->name);
    int64_t direction = code_in(name, directions);
    size_t row = add_labelled_span(reading, kind, time, direction);
    build_attribute(trace, kind, row, ATTR_BYTES, field_size(reading, FIELD_BYTES));
    build_attribute(trace, kind, row, ATTR_SOURCE_MEMORY, memory_named(after(name, "(")));
    if (kind == KIND_MEMSET)
        return;
    build_attribute(trace, kind, row, ATTR_DIRECTION, direction);
    build_attribute(trace, kind, row, ATTR_DESTINATION_MEMORY, memory_named(after(name, "-> ")));
}

/**
 * Only the waits say where an event was recorded. Events are reused, so the id of the call that
 * recorded it stands for the event.
 */
static void add_synchronisation(const struct event_reading *reading, struct interval time)
{
    static const char *const sorts[] = {"Event Sync", "Stream Wait Event", "Stream Sync",
                                        "Context Sync", NULL};
    struct trace *trace = reading->import->trace;
    size_t row = add_labelled_span(reading, KIND_SYNC, time,
                                   code_in(trace_text(trace, reading->name), sorts));
    int64_t record = field_id(reading, FIELD_AWAITED_RECORD),
            stream = field_id(reading, FIELD_AWAITED_STREAM);
    if (record == NO_VALUE || stream == NO_VALUE)
        return;
    build_attribute(trace, KIND_SYNC, row, ATTR_EVENT, record);
    build_record(trace, RECORDS_EVENTS,
                 KEY(NO_VALUE, record, field_id(reading, FIELD_CONTEXT), stream, record),
                 EVENT_ID + 1);
}

void add_gpu_span(const struct event_reading *reading, size_t kind, struct interval time)
{
    if (kind == KIND_KERNEL)
        add_kernel(reading, time);
    else if (kind == KIND_SYNC)
        add_synchronisation(reading, time);
    else if (kind == KIND_OVERHEAD)
        add_span(reading, kind, time, reading->name);
    else
        add_transfer(reading, kind, time);
}

void add_memory_event(const struct event_reading *reading, const struct track *thread, int64_t time)
{
    enum { DEVICE_CUDA = 1, DEVICE_HIP = 6 }; /* of c10::DeviceType */
    int64_t type = field_integer(reading, FIELD_MEMORY_DEVICE_TYPE),
            bytes = field_integer(reading, FIELD_MEMORY_BYTES);
    if ((type != DEVICE_CUDA && type != DEVICE_HIP) || bytes == NO_VALUE) {
        reading->import->omitted[OMIT_HOST_MEMORY]++;
        return;
    }
    struct memory_event event = BLANK_MEMORY_EVENT;
    event.time = time;
    event.pid = thread->pid;
    event.tid = thread->tid;
    event.gpu = field_id(reading, FIELD_MEMORY_DEVICE);
    event.kind = MEMORY_DEVICE;
    event.address = field_integer(reading, FIELD_MEMORY_ADDRESS);
    event.bytes = bytes;
    event.pool = FRAMEWORK_POOL;
    event.pool_used = field_size(reading, FIELD_MEMORY_USED);
    event.pool_reserved = field_size(reading, FIELD_MEMORY_RESERVED);
    build_memory_event(reading->import->trace, &event);
}
