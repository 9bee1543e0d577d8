/* The container: a file header, then blocks, each a header and a payload of sized entries. */
#include "source/ncurep/ncurep.h"

#include "source/ncurep/stream.h"

#include <inttypes.h>

enum { FILE_VERSION = 1 };
enum {
    BLOCK_MODULES = 1,
    BLOCK_RESULTS,
    BLOCK_SESSION,
    BLOCK_NAMES,
    BLOCK_PAYLOAD_SIZE,
    BLOCK_PROCESS
};
enum { SESSION_CREATED = 2, SESSION_TARGET = 4, SESSION_SETTING = 8, SESSION_COMMAND = 11 };
enum { SYSTEM_NAME = 1, SYSTEM_HOST = 5 };
enum { SETTING_KEY = 1, SETTING_TEXT };
enum { PROCESS_ID = 1, PROCESS_HOST, PROCESS_PROGRAM };
enum { NAMES_ENTRY = 1 };
enum { MODULE_ID = 1, MODULE_CUBIN = 4, MODULE_SOURCES = 8, MODULE_FUNCTIONS };
enum { LIST_ENTRY = 1 };
enum { IMPORTED_PATH = 1, IMPORTED_CONTENTS };
enum { FUNCTION_NAME = 1, FUNCTION_ADDRESS, FUNCTION_SYMBOL_INDEX };
enum { RESULT_MODULE = 15 };
enum { SIZE_BYTES = 4 };

struct reader {
    struct strings *strings;
    struct ncu_session *session;
    GArray *names;      /* the string table, as uint32_t ids */
    ncu_visitor *visit; /* NULL in the pass that gathers the names */
    void *context;
    ncu_module_visitor *visit_module; /* if set, the pass reads nothing else */
    struct ncu_stream *stream;
    struct ncu_process process;
    size_t result_count;
    uint64_t block_start;
};

struct block {
    uint64_t modules, results;
    uint64_t unread; /* bytes of the payload */
};

static bool refuse_block(const struct reader *reader, const char *what, GError **error)
{
    return fail(error, ERROR_INPUT, "is damaged: the block at byte %" PRIu64 " has %s",
                reader->block_start, what);
}

static bool read_size(struct reader *reader, uint64_t *size, GError **error)
{
    struct protobuf bytes;
    return ncu_stream_read(reader->stream, SIZE_BYTES, &bytes, error) &&
           protobuf_fixed(&bytes, SIZE_BYTES, size);
}

static bool read_sized(struct reader *reader, struct protobuf *message, GError **error)
{
    uint64_t size;
    return read_size(reader, &size, error) && ncu_stream_read(reader->stream, size, message, error);
}

static void take_setting(struct reader *reader, struct protobuf setting)
{
    struct ncu_session *session = reader->session;
    struct protobuf key = protobuf_child(setting, SETTING_KEY);
    uint32_t *text = protobuf_equals(key, "Nsight Compute Target")    ? &session->release
                     : protobuf_equals(key, "CUDA Version")           ? &session->cuda_version
                     : protobuf_equals(key, "Display Driver Version") ? &session->driver_version
                                                                      : NULL;
    if (text)
        *text = ncu_intern(reader->strings, protobuf_child(setting, SETTING_TEXT));
}

static bool take_session(struct reader *reader, struct protobuf piece)
{
    struct ncu_session *session = reader->session;
    for (struct protobuf_field field; protobuf_next(&piece, &field);) {
        if (field.number == SESSION_CREATED && field.wire == PROTOBUF_VARINT) {
            session->created = field.value;
        } else if (field.number == SESSION_TARGET) {
            session->system = ncu_intern(reader->strings, protobuf_child(field.bytes, SYSTEM_NAME));
            session->host = ncu_intern(reader->strings, protobuf_child(field.bytes, SYSTEM_HOST));
        } else if (field.number == SESSION_SETTING) {
            take_setting(reader, field.bytes);
        } else if (field.number == SESSION_COMMAND) {
            session->command_line = ncu_intern(reader->strings, field.bytes);
        }
    }
    return !piece.is_damaged;
}

static bool append_names(struct reader *reader, struct protobuf piece, GError **error)
{
    for (struct protobuf name; protobuf_next_child(&piece, NAMES_ENTRY, &name);) {
        if (reader->names->len == NCU_MAX_NAMES)
            return fail(error, ERROR_INPUT, "has more than the limit of %d metric names",
                        NCU_MAX_NAMES);
        uint32_t id = ncu_intern(reader->strings, name);
        g_array_append_val(reader->names, id);
    }
    return !piece.is_damaged || refuse_block(reader, "a malformed string table", error);
}

static bool read_block_header(struct reader *reader, struct block *block, GError **error)
{
    struct protobuf header;
    if (!read_sized(reader, &header, error))
        return false;
    if (!protobuf_size(header))
        return refuse_block(reader, "zeros for a header", error);
    for (struct protobuf_field field; protobuf_next(&header, &field);) {
        if (field.number == BLOCK_MODULES)
            block->modules = field.value;
        else if (field.number == BLOCK_RESULTS)
            block->results = field.value;
        else if (field.number == BLOCK_PAYLOAD_SIZE)
            block->unread = field.value;
        else if (field.number == BLOCK_PROCESS)
            reader->process = (struct ncu_process){
                protobuf_integer(field.bytes, PROCESS_ID, 0),
                ncu_intern(reader->strings, protobuf_child(field.bytes, PROCESS_PROGRAM))};
        else if (field.number == BLOCK_SESSION && !take_session(reader, field.bytes))
            return refuse_block(reader, "malformed session information", error);
        else if (field.number == BLOCK_NAMES && !reader->visit && !reader->visit_module &&
                 !append_names(reader, field.bytes, error))
            return false;
    }
    return !header.is_damaged || refuse_block(reader, "a malformed header", error);
}

static bool read_entry_size(struct reader *reader, struct block *block, uint64_t *size,
                            GError **error)
{
    if (block->unread < SIZE_BYTES)
        return refuse_block(reader, "fewer entries than it announces", error);
    if (!read_size(reader, size, error))
        return false;
    if (*size > block->unread - SIZE_BYTES)
        return refuse_block(reader, "an entry that is longer than the block", error);
    block->unread -= SIZE_BYTES + *size;
    return true;
}

static bool read_module(struct reader *reader, uint64_t size, GError **error)
{
    if (!reader->visit_module)
        return ncu_stream_skip(reader->stream, size, error);
    struct protobuf message;
    if (!ncu_stream_read(reader->stream, size, &message, error))
        return false;
    struct ncu_module module = {.id = protobuf_integer(message, MODULE_ID, 0),
                                .process = reader->process.id,
                                .results_before = reader->result_count,
                                .cubin = protobuf_child(message, MODULE_CUBIN),
                                .sources = protobuf_child(message, MODULE_SOURCES),
                                .functions = protobuf_child(message, MODULE_FUNCTIONS)};
    reader->visit_module(reader->context, &module);
    return true;
}

static bool read_result(struct reader *reader, uint64_t size, GError **error)
{
    if (!reader->visit) {
        reader->result_count++;
        return ncu_stream_skip(reader->stream, size, error);
    }
    if (reader->result_count == NCU_MAX_RESULTS)
        return fail(error, ERROR_INPUT, "has more than the limit of %d results", NCU_MAX_RESULTS);
    struct protobuf message;
    if (!ncu_stream_read(reader->stream, size, &message, error))
        return false;
    local(ncu_result) result = {.process = reader->process};
    if (!ncu_result_init(&result, message, reader->strings, reader->names, error) ||
        !reader->visit(reader->context, &result, error)) {
        g_prefix_error(error, "result %zu ", reader->result_count);
        return false;
    }
    reader->result_count++;
    return true;
}

static bool read_block(struct reader *reader, GError **error)
{
    struct block block = {0};
    uint64_t size;
    reader->block_start = ncu_stream_position(reader->stream);
    if (!read_block_header(reader, &block, error))
        return false;
    for (uint64_t i = 0; i < block.modules; i++)
        if (!read_entry_size(reader, &block, &size, error) || !read_module(reader, size, error))
            return false;
    for (uint64_t i = 0; i < block.results; i++)
        if (!read_entry_size(reader, &block, &size, error) || !read_result(reader, size, error))
            return false;
    reader->session->unknown_size += block.unread;
    return ncu_stream_skip(reader->stream, block.unread, error);
}

static bool read_file_header(struct reader *reader, GError **error)
{
    struct protobuf magic, header;
    if (!ncu_stream_read(reader->stream, sizeof "NVR", &magic, error))
        return false;
    if (memcmp(magic.at, "NVR", sizeof "NVR") != 0)
        return fail(error, ERROR_INPUT, "%s",
                    reader->session->is_compressed
                        ? "is compressed with zstd and is no .ncu-repz; unpack it first"
                        : "is not a Nsight Compute report, though it starts like one");
    if (!read_sized(reader, &header, error))
        return false;
    reader->session->format_version = protobuf_integer(header, FILE_VERSION, 0);
    return reader->session->format_version ||
           fail(error, ERROR_INPUT, "is damaged: its header has no format version");
}

static bool read_file(struct reader reader, struct input *input, GError **error)
{
    owned(ncu_stream) stream = ncu_stream_create(input, error);
    if (!stream)
        return false;
    reader.stream = stream;
    *reader.session = (struct ncu_session){.is_compressed = ncu_stream_is_compressed(stream)};
    if (!read_file_header(&reader, error))
        return false;
    for (bool has_more; ncu_stream_has_more(stream, &has_more, error);) {
        reader.session->size = ncu_stream_position(stream);
        if (!has_more)
            return true;
        if (!read_block(&reader, error))
            return false;
    }
    return false;
}

bool ncurep_read(struct input *input, struct strings *strings, ncu_visitor *visit, void *context,
                 struct ncu_session *session, GError **error)
{
    /* A name can come after the result that uses it. Reading twice spares holding results back. */
    g_autoptr(GArray) names = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    return read_file((struct reader){strings, session, names}, input, error) &&
           read_file((struct reader){strings, session, names, visit, context}, input, error);
}

bool ncurep_read_modules(struct input *input, struct strings *strings, ncu_module_visitor *visit,
                         void *context, GError **error)
{
    struct reader reader = {strings, &(struct ncu_session){0}, .context = context,
                            .visit_module = visit};
    return read_file(reader, input, error);
}

bool ncu_next_source(struct protobuf *sources, struct protobuf *path, struct protobuf *contents)
{
    struct protobuf entry;
    if (!protobuf_next_child(sources, LIST_ENTRY, &entry))
        return false;
    *path = protobuf_child(entry, IMPORTED_PATH);
    *contents = protobuf_child(entry, IMPORTED_CONTENTS);
    return true;
}

bool ncu_next_function(struct protobuf *functions, struct ncu_function *function)
{
    struct protobuf entry;
    if (!protobuf_next_child(functions, LIST_ENTRY, &entry))
        return false;
    *function = (struct ncu_function){protobuf_child(entry, FUNCTION_NAME),
                                      protobuf_integer(entry, FUNCTION_ADDRESS, 0),
                                      protobuf_integer(entry, FUNCTION_SYMBOL_INDEX, 0)};
    return true;
}

uint64_t ncu_module_of(const struct ncu_result *result)
{
    return protobuf_integer(protobuf_child(result->message, RESULT_MODULE), MODULE_ID, 0);
}
