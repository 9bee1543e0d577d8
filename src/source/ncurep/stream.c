#include "source/ncurep/stream.h"

#include "base/memory.h"
#include "base/units.h"
#include "source/unpack.h"

#include <inttypes.h>

enum { CHUNK = 1 << 16, MAX_RATIO = 2000 };

/* Any file may unpack to the first size, and none to more than the second. */
#define ALWAYS_UNPACKED (UINT64_C(32) << 20)
#define MAX_UNPACKED (UINT64_C(4) << 30)

struct ncu_stream {
    struct input *input;
    uint64_t file_offset, position;
    struct unpacker *unpacker; /* NULL for a plain file */

    struct protobuf ready; /* the unread part of `chunk` */
    uint8_t *message;
    size_t message_capacity;
    uint8_t chunk[CHUNK];
};

static bool refuse_short(GError **error)
{
    return fail(error, ERROR_INPUT,
                "is truncated or damaged: it ends inside a block; copy or profile it again");
}

struct ncu_stream *ncu_stream_create(struct input *input, GError **error)
{
    owned(ncu_stream) stream = g_new0(struct ncu_stream, 1);
    stream->input = input;
    input->progress->total = input->size;
    struct file_head head = {.size = MIN(HEAD_SIZE, input->size)};
    if (!input_read(input, 0, head.bytes, head.size, error))
        return NULL;
    uint64_t limit =
        CLAMP(MIN(input->size, MAX_UNPACKED) * MAX_RATIO, ALWAYS_UNPACKED, MAX_UNPACKED);
    if (compression_of(&head) && !(stream->unpacker = unpacker_create(input, limit, error)))
        return NULL;
    return g_steal_pointer(&stream);
}

void ncu_stream_destroy(struct ncu_stream *stream)
{
    if (!stream)
        return;
    unpacker_destroy(stream->unpacker);
    g_free(stream->message);
    g_free(stream);
}

bool ncu_stream_is_compressed(const struct ncu_stream *stream)
{
    return stream->unpacker;
}

uint64_t ncu_stream_position(const struct ncu_stream *stream)
{
    return stream->position;
}

static bool read_chunk(struct ncu_stream *stream, size_t *size, GError **error)
{
    if (stream->unpacker)
        return unpacker_read(stream->unpacker, stream->chunk, CHUNK, size, error);
    *size = MIN(CHUNK, stream->input->size - stream->file_offset);
    if (*size && !input_read(stream->input, stream->file_offset, stream->chunk, *size, error))
        return false;
    stream->input->progress->done = stream->file_offset += *size;
    return true;
}

bool ncu_stream_has_more(struct ncu_stream *stream, bool *has_more, GError **error)
{
    size_t size = protobuf_size(stream->ready);
    if (!size) {
        if (!read_chunk(stream, &size, error))
            return false;
        stream->ready = protobuf_over(stream->chunk, size);
    }
    *has_more = size > 0;
    return true;
}

static bool check_room(const struct ncu_stream *stream, uint64_t size, GError **error)
{
    uint64_t end = stream->position + MIN(size, UINT64_MAX - stream->position);
    return stream->unpacker ? unpacker_allows(stream->unpacker, end, error)
                            : end <= stream->input->size || refuse_short(error);
}

/** Copies the bytes to `target`, unless that is NULL. */
static bool advance(struct ncu_stream *stream, uint64_t size, uint8_t *target, GError **error)
{
    for (uint64_t done = 0; done < size;) {
        bool has_more;
        if (!ncu_stream_has_more(stream, &has_more, error))
            return false;
        if (!has_more)
            return refuse_short(error);
        size_t part = MIN(size - done, protobuf_size(stream->ready));
        if (target)
            memcpy(target + done, stream->ready.at, part);
        stream->ready.at += part;
        done += part;
    }
    stream->position += size;
    return true;
}

bool ncu_stream_read(struct ncu_stream *stream, uint64_t size, struct protobuf *bytes,
                     GError **error)
{
    if (!check_room(stream, size, error))
        return false;
    if (size > NCU_MAX_MESSAGE)
        return fail(error, ERROR_INPUT,
                    "has a record of %s at byte %" PRIu64 ", and the limit is 256 MiB",
                    readable_size((double)size).text, stream->position);
    if (size > stream->message_capacity) {
        if (!array_try_resize(&stream->message, size, 1, error))
            return false;
        stream->message_capacity = size;
    }
    *bytes = protobuf_over(stream->message, size);
    return advance(stream, size, stream->message, error);
}

bool ncu_stream_skip(struct ncu_stream *stream, uint64_t size, GError **error)
{
    if (!check_room(stream, size, error))
        return false;
    if (stream->unpacker || size <= protobuf_size(stream->ready))
        return advance(stream, size, NULL, error);
    stream->file_offset = stream->position += size;
    stream->ready = (struct protobuf){0};
    return true;
}
