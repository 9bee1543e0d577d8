#include "source/json/trace_events.h"

#include "base/units.h"

#include <string.h>
#include <yajl/yajl_parse.h>

enum { CHUNK = 1 << 17, GUESSED_BYTES = 1 << 20 };

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

/** The innermost list or object whose members mean something. */
enum level { OUTSIDE, IN_FILE, IN_EVENTS, IN_EVENT, IN_ARGUMENTS };

struct json_parser {
    const struct event_listener *listener;
    GError **error;
    enum level level;
    bool is_bare_list, has_events;
    size_t depth;       /* of lists and objects in the value that is being copied */
    uint64_t offset;    /* of the chunk */
    uint64_t tokenless; /* bytes since the last chunk that ended a token */

    struct json_text key;
    char *bytes; /* what the current event, or member of the file, has so far */
    size_t size, value_start;
    bool is_full, needs_comma;
    struct trace_event event;
};

bool json_text_is(struct json_text text, const char *word)
{
    return text.size == strlen(word) && (!text.size || memcmp(text.bytes, word, text.size) == 0);
}

static struct json_text append(struct json_parser *parser, const void *bytes, size_t size)
{
    parser->is_full |= size > MAX_EVENT_BYTES - parser->size;
    struct json_text text = {parser->bytes + parser->size, parser->is_full ? 0 : size};
    memcpy(parser->bytes + parser->size, bytes, text.size);
    parser->size += text.size;
    return text;
}

static void append_quoted(struct json_parser *parser, const unsigned char *bytes, size_t size)
{
    append(parser, "\"", 1);
    size_t plain = 0;
    for (size_t i = 0; i < size; i++) {
        if (bytes[i] >= ' ' && bytes[i] != '"' && bytes[i] != '\\')
            continue;
        char escape[8];
        append(parser, bytes + plain, i - plain);
        append(parser, escape,
               g_snprintf(escape, sizeof escape, bytes[i] < ' ' ? "\\u%04x" : "\\%c", bytes[i]));
        plain = i + 1;
    }
    append(parser, bytes + plain, size - plain);
    append(parser, "\"", 1);
}

static void separate(struct json_parser *parser, bool needs_comma)
{
    if (parser->needs_comma)
        append(parser, ", ", 2);
    parser->needs_comma = needs_comma;
}

static void forget_bytes(struct json_parser *parser)
{
    parser->size = 0;
    parser->is_full = false;
}

static struct json_text *field_named(struct trace_event *event, struct json_text key)
{
    return json_text_is(key, "ph")                               ? &event->phase
           : json_text_is(key, "cat")                            ? &event->category
           : json_text_is(key, "name")                           ? &event->name
           : json_text_is(key, "pid")                            ? &event->pid
           : json_text_is(key, "tid")                            ? &event->tid
           : json_text_is(key, "ts")                             ? &event->time
           : json_text_is(key, "dur")                            ? &event->duration
           : json_text_is(key, "id") || json_text_is(key, "id2") ? &event->id
                                                                 : NULL;
}

static int take_value(struct json_parser *parser, struct json_text value)
{
    struct trace_event *event = &parser->event;
    if (parser->level == IN_ARGUMENTS) {
        if (event->argument_count < MAX_EVENT_ARGUMENTS)
            event->arguments[event->argument_count++] = (struct json_member){parser->key, value};
    } else if (parser->level == IN_EVENT) {
        struct json_text *field = field_named(event, parser->key);
        if (field)
            *field = value;
    } else {
        if (parser->level == IN_FILE && !parser->is_full)
            parser->listener->metadata(parser->listener->context,
                                       &(struct json_member){parser->key, value});
        forget_bytes(parser);
    }
    return true;
}

static int take_literal(struct json_parser *parser, const char *bytes, size_t size, bool is_number)
{
    parser->tokenless = 0;
    if (parser->depth)
        separate(parser, true);
    struct json_text value = append(parser, bytes, size);
    value.is_number = is_number;
    return parser->depth || take_value(parser, value);
}

static int on_null(void *context)
{
    struct json_parser *parser = context;
    return !parser->depth || take_literal(parser, "null", 4, false);
}

static int on_boolean(void *context, int value)
{
    return take_literal(context, value ? "true" : "false", value ? 4 : 5, false);
}

static int on_number(void *context, const char *bytes, size_t size)
{
    return take_literal(context, bytes, size, true);
}

static int on_string(void *context, const unsigned char *bytes, size_t size)
{
    struct json_parser *parser = context;
    parser->tokenless = 0;
    if (!parser->depth)
        return take_value(parser, append(parser, bytes, size));
    separate(parser, true);
    append_quoted(parser, bytes, size);
    return true;
}

static int on_key(void *context, const unsigned char *bytes, size_t size)
{
    struct json_parser *parser = context;
    parser->tokenless = 0;
    if (parser->depth) {
        separate(parser, false);
        append_quoted(parser, bytes, size);
        append(parser, ": ", 2);
    } else {
        parser->key = append(parser, bytes, size);
    }
    return true;
}

static int open_value(struct json_parser *parser, const char *bracket)
{
    if (!parser->depth++) {
        parser->value_start = parser->size;
        parser->needs_comma = false;
    }
    separate(parser, false);
    append(parser, bracket, 1);
    return parser->depth <= MAX_JSON_DEPTH ||
           fail(parser->error, ERROR_INPUT, "its JSON is nested deeper than the limit of %d",
                MAX_JSON_DEPTH);
}

static int close_value(struct json_parser *parser, const char *bracket)
{
    append(parser, bracket, 1);
    parser->needs_comma = true;
    return --parser->depth ||
           take_value(parser, (struct json_text){parser->bytes + parser->value_start,
                                                 parser->size - parser->value_start});
}

static int on_object(void *context)
{
    struct json_parser *parser = context;
    if (parser->depth || parser->level == IN_FILE || parser->level == IN_ARGUMENTS ||
        (parser->level == IN_EVENT && !json_text_is(parser->key, "args")))
        return open_value(parser, "{");
    if (++parser->level == IN_EVENT) {
        memset(&parser->event, 0, offsetof(struct trace_event, arguments));
        forget_bytes(parser);
    }
    return true;
}

static bool refuse_size(GError **error)
{
    return fail(error, ERROR_INPUT, "has an event or a text larger than the limit of %d MiB",
                MAX_EVENT_BYTES >> 20);
}

static int on_object_end(void *context)
{
    struct json_parser *parser = context;
    if (parser->depth)
        return close_value(parser, "}");
    if (parser->level-- != IN_EVENT || !parser->event.phase.size)
        return true;
    if (parser->is_full)
        return refuse_size(parser->error);
    parser->has_events = true;
    parser->listener->event(parser->listener->context, &parser->event);
    return true;
}

static int on_list(void *context)
{
    struct json_parser *parser = context;
    if (parser->depth || (parser->level != OUTSIDE &&
                          (parser->level != IN_FILE || !json_text_is(parser->key, "traceEvents"))))
        return open_value(parser, "[");
    parser->is_bare_list = parser->level == OUTSIDE;
    parser->has_events = !parser->is_bare_list;
    parser->level = IN_EVENTS;
    return true;
}

static int on_list_end(void *context)
{
    struct json_parser *parser = context;
    if (parser->depth)
        return close_value(parser, "]");
    parser->level = parser->is_bare_list ? OUTSIDE : IN_FILE;
    forget_bytes(parser);
    return true;
}

/** The text of a file, from front to back. */
struct text_reader {
    const struct input *input;
    struct unpacker *unpacker; /* NULL if it is not compressed */
    uint64_t offset;
};

static void text_reader_deinit(struct text_reader *reader)
{
    unpacker_destroy(reader->unpacker);
}

static bool text_reader_start(struct text_reader *reader, GError **error)
{
    const struct input *input = reader->input;
    struct file_head head = {.size = MIN(HEAD_SIZE, input->size)};
    return input_read(input, 0, head.bytes, head.size, error) &&
           (!compression_of(&head) ||
            (reader->unpacker = unpacker_create(input, unpacked_limit(input), error)));
}

/** Fills the buffer, unless the text ends first. */
static bool read_text(struct text_reader *reader, char *buffer, size_t *size, GError **error)
{
    if (reader->unpacker)
        return unpacker_read(reader->unpacker, buffer, *size, size, error);
    *size = MIN(*size, reader->input->size - reader->offset);
    reader->input->progress->total = reader->input->size;
    reader->input->progress->done = reader->offset += *size;
    return input_read(reader->input, reader->offset - *size, buffer, *size, error);
}

static bool refuse_syntax(const struct json_parser *parser, yajl_handle yajl, GError **error)
{
    unsigned char *problem = yajl_get_error(yajl, false, NULL, 0);
    error_set(error, ERROR_INPUT, "is damaged: it is not valid JSON at byte %s (%s)",
              readable_count((int64_t)(parser->offset + yajl_get_bytes_consumed(yajl))).text,
              g_strchomp((char *)problem));
    yajl_free_error(yajl, problem);
    return false;
}

static size_t mark_size(const char *bytes, size_t size)
{
    return size >= 3 && memcmp(bytes, BYTE_ORDER_MARK, 3) == 0 ? 3 : 0;
}

static bool parse_text(struct json_parser *parser, yajl_handle yajl, struct text_reader *reader,
                       GError **error)
{
    /* YAJL can look a few bytes past a string that ends in half a surrogate pair. */
    g_autofree char *chunk = g_malloc0(CHUNK + 16);
    for (size_t size = CHUNK; size == CHUNK; parser->offset += size) {
        if (!read_text(reader, chunk, &size, error))
            return false;
        memset(chunk, ' ', parser->offset ? 0 : mark_size(chunk, size));
        /* YAJL keeps an unfinished token, and scans it again with every chunk. */
        if ((parser->tokenless += size) > MAX_EVENT_BYTES)
            return refuse_size(error);
        yajl_status status = yajl_parse(yajl, (unsigned char *)chunk, size);
        if (status != yajl_status_ok)
            return status == yajl_status_error && refuse_syntax(parser, yajl, error);
    }
    /* The format lets a bare list stay open, so that a program can append to it until it ends. */
    bool is_open_list = parser->is_bare_list && parser->level == IN_EVENTS && !parser->depth;
    if (parser->level != OUTSIDE && !is_open_list)
        return fail(error, ERROR_INPUT,
                    "the file is cut short (truncated): its JSON stops after %s; copy it again, or "
                    "wait until it is written",
                    readable_size((double)parser->offset).text);
    return parser->has_events ||
           fail(error, ERROR_INPUT,
                "is JSON, but not a trace, as it has no list of traceEvents; give what PyTorch's "
                "export_chrome_trace() wrote, or an Nsight capture");
}

bool trace_events_read(const struct input *input, const struct event_listener *listener,
                       GError **error)
{
    static const yajl_callbacks callbacks = {on_null,       on_boolean, NULL,       NULL,
                                             on_number,     on_string,  on_object,  on_key,
                                             on_object_end, on_list,    on_list_end};
    local(text_reader) reader = {input};
    if (!text_reader_start(&reader, error))
        return false;
    g_autofree char *bytes = g_malloc(MAX_EVENT_BYTES); /* only what is used is ever resident */
    g_autofree struct json_parser *parser = g_new(struct json_parser, 1);
    *parser = (struct json_parser){listener, error, .bytes = bytes};
    yajl_handle yajl = yajl_alloc(&callbacks, NULL, parser);
    yajl_config(yajl, yajl_dont_validate_strings, true); /* the string pool mends them */
    bool ok = parse_text(parser, yajl, &reader, error);
    yajl_free(yajl);
    return ok;
}

static bool matches(const char *pattern, const char *text, size_t size)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
    return g_regex_match_full(regex, text, (gssize)size, 0, 0, NULL, NULL);
}

bool starts_as_json(const struct file_head *head)
{
    size_t mark = mark_size(head->bytes, head->size);
    return matches("^\\s*(\\[\\s*)?\\{\\s*([\"}]|$)", head->bytes + mark, head->size - mark);
}

enum trace_likeness trace_likeness_of(const struct input *input)
{
    local(text_reader) reader = {input};
    g_autofree char *text = g_malloc(GUESSED_BYTES);
    size_t size = GUESSED_BYTES;
    if (!text_reader_start(&reader, NULL) || !read_text(&reader, text, &size, NULL))
        return PYTORCH_TRACE; /* it may be a damaged one, which must not go unnoticed */
    if (!matches("\"traceEvents\"\\s*:|\"ph\"\\s*:\\s*\"", text, size))
        return NO_TRACE;
    return matches("\"(schemaVersion|deviceProperties|distributedInfo|[Ee]xternal id)\"\\s*:", text,
                   size)
               ? PYTORCH_TRACE
               : PLAIN_TRACE;
}
