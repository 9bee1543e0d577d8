#include "source/unpack.h"

#include "base/units.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

enum { CHUNK = 1 << 17, MAX_RATIO = 500 };
enum { GZIP_WINDOW_BITS = 16 + MAX_WBITS, LONGEST_ZSTD_WINDOW_LOG = 31 };

#define ALWAYS_UNPACKED (UINT64_C(32) << 20)
#define MAX_UNPACKED (UINT64_C(64) << 30)

struct unpacker {
    const struct input *input;
    uint64_t offset, unpacked, limit;
    const char *compression;
    ZSTD_DStream *zstd; /* NULL for gzip */
    z_stream gzip;
    bool is_inside_frame;
    ZSTD_inBuffer unread; /* of `chunk` */
    uint8_t chunk[CHUNK];
};

static bool starts_as_gzip(const char *bytes)
{
    return memcmp(bytes, "\x1f\x8b", 2) == 0;
}

const char *compression_of(const struct file_head *head)
{
    if (starts_as_gzip(head->bytes))
        return "gzip";
    /* A skippable frame, with which pzstd starts, has any of 16 magic numbers. */
    bool is_zstd =
        memcmp(head->bytes, "\x28\xb5\x2f\xfd", 4) == 0 ||
        ((head->bytes[0] & 0xf0) == 0x50 && memcmp(head->bytes + 1, "\x2a\x4d\x18", 3) == 0);
    return is_zstd ? "zstd" : NULL;
}

void unpacker_destroy(struct unpacker *unpacker)
{
    if (!unpacker)
        return;
    ZSTD_freeDStream(unpacker->zstd);
    inflateEnd(&unpacker->gzip);
    g_free(unpacker);
}

static bool lack_memory(GError **error)
{
    return fail(error, ERROR_INPUT, "out of memory while unpacking it; allow more memory");
}

bool unpacker_allows(const struct unpacker *unpacker, uint64_t size, GError **error)
{
    return size <= unpacker->limit ||
           fail(error, ERROR_INPUT,
                "unpacks to more than %s, the limit for a compressed file of its size; if it is "
                "not damaged, unpack it with `%s -d` first",
                readable_size((double)unpacker->limit).text, unpacker->compression);
}

struct unpacker *unpacker_create(const struct input *packed, uint64_t limit, GError **error)
{
    owned(unpacker) unpacker = g_new0(struct unpacker, 1);
    unpacker->input = packed;
    unpacker->limit = limit;
    struct file_head head = {.size = MIN(HEAD_SIZE, packed->size)};
    if (!input_read(packed, 0, head.bytes, head.size, error))
        return NULL;
    bool is_gzip = starts_as_gzip(head.bytes);
    unpacker->compression = is_gzip ? "gzip" : "zstd";
    unsigned long long stated = ZSTD_getFrameContentSize(head.bytes, head.size);
    if (stated < ZSTD_CONTENTSIZE_ERROR && !unpacker_allows(unpacker, stated, error))
        return NULL;
    if (is_gzip ? inflateInit2(&unpacker->gzip, GZIP_WINDOW_BITS) != Z_OK
                : !(unpacker->zstd = ZSTD_createDStream())) {
        lack_memory(error);
        return NULL;
    }
    /* A window takes memory only as far as it is filled, which the limit bounds. */
    if (!is_gzip)
        ZSTD_DCtx_setParameter(unpacker->zstd, ZSTD_d_windowLogMax, LONGEST_ZSTD_WINDOW_LOG);
    return g_steal_pointer(&unpacker);
}

static bool refuse_damage(const struct unpacker *unpacker, const char *problem, GError **error)
{
    return fail(error, ERROR_INPUT, "is damaged: %s says \"%s\"; copy it again",
                unpacker->compression, problem);
}

static bool step_zstd(struct unpacker *unpacker, ZSTD_outBuffer *out, GError **error)
{
    size_t status = ZSTD_decompressStream(unpacker->zstd, out, &unpacker->unread);
    unpacker->is_inside_frame = status != 0;
    if (ZSTD_getErrorCode(status) == ZSTD_error_memory_allocation)
        return lack_memory(error);
    return !ZSTD_isError(status) || refuse_damage(unpacker, ZSTD_getErrorName(status), error);
}

static bool step_gzip(struct unpacker *unpacker, ZSTD_outBuffer *out, GError **error)
{
    z_stream *gzip = &unpacker->gzip;
    /* A file may be several members end to end, as bgzip writes it. */
    if (!unpacker->is_inside_frame)
        inflateReset(gzip);
    gzip->next_in = unpacker->chunk + unpacker->unread.pos;
    gzip->avail_in = unpacker->unread.size - unpacker->unread.pos;
    gzip->next_out = (uint8_t *)out->dst + out->pos;
    gzip->avail_out = out->size - out->pos;
    int status = inflate(gzip, Z_NO_FLUSH);
    unpacker->unread.pos = unpacker->unread.size - gzip->avail_in;
    out->pos = out->size - gzip->avail_out;
    unpacker->is_inside_frame = status != Z_STREAM_END;
    if (status == Z_MEM_ERROR)
        return lack_memory(error);
    return status == Z_OK || status == Z_STREAM_END || status == Z_BUF_ERROR ||
           refuse_damage(unpacker, gzip->msg ?: zError(status), error);
}

static bool fill(struct unpacker *unpacker, ZSTD_outBuffer *out, GError **error)
{
    while (out->pos < out->size) {
        if (unpacker->unread.pos == unpacker->unread.size) {
            size_t size = MIN(CHUNK, unpacker->input->size - unpacker->offset);
            if (!input_read(unpacker->input, unpacker->offset, unpacker->chunk, size, error))
                return false;
            unpacker->offset += size;
            unpacker->unread = (ZSTD_inBuffer){unpacker->chunk, size, 0};
        }
        bool is_at_end = !unpacker->unread.size;
        if (is_at_end && !unpacker->is_inside_frame)
            break;
        size_t before = out->pos;
        if (!(unpacker->zstd ? step_zstd : step_gzip)(unpacker, out, error))
            return false;
        if (is_at_end && unpacker->is_inside_frame && out->pos == before)
            return fail(error, ERROR_INPUT,
                        "the file is cut short (truncated): it ends inside its %s data; copy it "
                        "again",
                        unpacker->compression);
    }
    return true;
}

bool unpacker_read(struct unpacker *unpacker, void *buffer, size_t size, size_t *filled,
                   GError **error)
{
    ZSTD_outBuffer out = {buffer, size, 0};
    if (!fill(unpacker, &out, error))
        return false;
    *filled = out.pos;
    unpacker->unpacked += out.pos;
    unpacker->input->progress->total = unpacker->input->size;
    unpacker->input->progress->done = unpacker->offset;
    return unpacker_allows(unpacker, unpacker->unpacked, error);
}

uint64_t unpacked_limit(const struct input *packed)
{
    return CLAMP(MIN(packed->size, MAX_UNPACKED) * MAX_RATIO, ALWAYS_UNPACKED, MAX_UNPACKED);
}

bool unpack_head(const struct input *packed, struct file_head *head, GError **error)
{
    /* The file's format, and so its limit, is not yet known. */
    owned(unpacker) unpacker = unpacker_create(packed, MAX_UNPACKED, error);
    *head = (struct file_head){0};
    return unpacker &&
           unpacker_read(unpacker, head->bytes, sizeof head->bytes, &head->size, error) &&
           (head->size || fail(error, ERROR_INPUT, "is empty once unpacked; copy it again"));
}

static bool refuse_writing(GError **error)
{
    int cause = errno;
    return fail(error, ERROR_INPUT, "cannot unpack it into %s: %s; %s", g_get_tmp_dir(),
                g_strerror(cause), advice_for_errno(cause) ?: "set TMPDIR to a folder with room");
}

static bool append(struct input *file, const uint8_t *bytes, size_t size, GError **error)
{
    for (size_t done = 0; done < size;) {
        ssize_t written = write(file->descriptor, bytes + done, size - done);
        if (written < 0 && errno != EINTR)
            return refuse_writing(error);
        done += MAX(written, 0);
    }
    file->size += size;
    return true;
}

static bool unpack_into(struct unpacker *unpacker, struct input *file, GError **error)
{
    g_autofree uint8_t *chunk = g_malloc(CHUNK);
    for (size_t size = CHUNK; size == CHUNK;)
        if (!unpacker_read(unpacker, chunk, CHUNK, &size, error) ||
            !append(file, chunk, size, error))
            return false;
    return true;
}

struct input *unpack_input(const struct input *packed, GError **error)
{
    owned(unpacker) unpacker = unpacker_create(packed, unpacked_limit(packed), error);
    if (!unpacker)
        return NULL;
    owned(input) file = g_new0(struct input, 1);
    file->path = g_strdup(packed->path);
    file->is_unpacked = true;
    file->progress =
        packed->progress == &packed->own_progress ? &file->own_progress : packed->progress;
    g_autofree char *name = g_build_filename(g_get_tmp_dir(), "nspan-XXXXXX", NULL);
    file->descriptor = g_mkstemp_full(name, O_RDWR | O_CLOEXEC, 0600);
    if (file->descriptor < 0 || unlink(name) != 0) {
        refuse_writing(error);
        return NULL;
    }
    return unpack_into(unpacker, file, error) ? g_steal_pointer(&file) : NULL;
}
