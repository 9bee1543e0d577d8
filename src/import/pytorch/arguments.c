#include "import/pytorch/importer.h"

#include <math.h>
#include <string.h>

static const struct {
    const char *name;
    enum field field;
} known_fields[] = {
    {"name", FIELD_LABEL},
    {"device", FIELD_DEVICE},
    {"context", FIELD_CONTEXT},
    {"stream", FIELD_STREAM},
    {"correlation", FIELD_CORRELATION},
    {"bytes", FIELD_BYTES},
    {"grid", FIELD_GRID},
    {"block", FIELD_BLOCK},
    {"registers per thread", FIELD_REGISTERS},
    {"graph node id", FIELD_GRAPH_NODE},
    {"wait_on_stream", FIELD_AWAITED_STREAM},
    {"wait_on_cuda_event_record_corr_id", FIELD_AWAITED_RECORD},
    {"Device Type", FIELD_MEMORY_DEVICE_TYPE},
    {"Device Id", FIELD_MEMORY_DEVICE},
    {"Addr", FIELD_MEMORY_ADDRESS},
    {"Bytes", FIELD_MEMORY_BYTES},
    {"Total Allocated", FIELD_MEMORY_USED},
    {"Total Reserved", FIELD_MEMORY_RESERVED},
};

static const char *const ignored_fields[] = {
    "External id",
    "external id",
    "external ts",
    "Ev Idx",
    "Trace name",
    "Device",
    "Trace iteration",
    "Record function id",
    "Python id",
    "Fwd thread id",
    "Python parent id",
    "Profiler Event Index",
    "cbid",
    "cid",
    "Python module id",
    "memory bandwidth (GB/s)",
    "queued",
    "cuda_sync_kind",
    "finished",
};

static void learn_field(struct json_import *import, const char *name, enum field field)
{
    *(enum field *)keys_at(&import->fields, KEY(strings_add(import->trace->strings, name))) = field;
}

void learn_fields(struct json_import *import)
{
    for (size_t i = 0; i < G_N_ELEMENTS(known_fields); i++)
        learn_field(import, known_fields[i].name, known_fields[i].field);
    for (size_t i = 0; i < G_N_ELEMENTS(ignored_fields); i++)
        learn_field(import, ignored_fields[i], FIELD_IGNORED);
}

void read_fields(struct event_reading *reading)
{
    const struct trace_event *event = reading->event;
    memset(reading->fields, 0, sizeof reading->fields);
    for (size_t i = 0; i < event->argument_count; i++) {
        reading->names[i] = intern_text(reading->import, event->arguments[i].name);
        const enum field *field = keys_lookup(&reading->import->fields, KEY(reading->names[i]));
        reading->meanings[i] = field ? *field : FIELD_OTHER;
        reading->fields[reading->meanings[i]] = event->arguments[i].value;
    }
}

/** False for a number that only its digits can show. */
static bool read_number(struct json_text value, struct argument *argument)
{
    char text[G_ASCII_DTOSTR_BUF_SIZE] = "";
    if (!value.is_number || value.size >= sizeof text)
        return false;
    memcpy(text, value.bytes, value.size);
    if (strpbrk(text, ".eE")) {
        argument->type = ARGUMENT_REAL;
        return isfinite(argument->real = g_ascii_strtod(text, NULL));
    }
    argument->type = ARGUMENT_INTEGER;
    return (argument->integer = json_scaled(value, 0)) != NO_VALUE;
}

void add_arguments(const struct event_reading *reading, size_t kind, size_t row, bool all)
{
    const struct json_import *import = reading->import;
    for (size_t i = 0; i < reading->event->argument_count; i++) {
        struct json_text value = reading->event->arguments[i].value;
        bool is_shown = reading->meanings[i] == FIELD_IGNORED
                            ? !import->is_pytorch
                            : all || reading->meanings[i] == FIELD_OTHER;
        if (!is_shown || !value.size || json_text_is(value, "[]"))
            continue;
        struct argument argument = {row, reading->names[i]};
        if (!read_number(value, &argument)) {
            argument.type = ARGUMENT_TEXT;
            argument.text = intern_text(import, value);
        }
        build_argument(import->trace, kind, argument);
    }
}
