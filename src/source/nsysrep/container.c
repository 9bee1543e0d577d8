#include "source/nsysrep/container.h"

#include "base/memory.h"

#include <inttypes.h>
#include <lz4.h>

#define FILE_MARK "NVIDIA Tegra Profiler Report "
#define END_MARK "U3w[END]"
#define STREAM_MARK "QDTEXT00"

enum {
    MARK_SIZE = 8,
    MAX_SECTION_SIZE = 64 << 20,      /* of those that are read whole; real ones are a few kB */
    MAX_EVENT_FRAME_SIZE = 256 << 20, /* real ones are about 1 MB */
    MAX_FRAME_SIZE = 1 << 30,
    MAX_LZ4_RATIO = 255,
};

struct section {
    uint64_t offset, size;
};

struct sections {
    struct section stream, offsets, clocks, display;
};

/** A walk over the frames of the stream. */
struct file_cursor {
    const struct input *input;
    uint64_t offset, end;
    bool size_covers_header; /* some releases count the unpacked size's varint as data */
};

static bool damaged(const char *problem, GError **error)
{
    return fail(error, ERROR_INPUT, "the report is damaged: %s; copy it again", problem);
}

bool frame_fail(const struct frame *frame, const char *problem, GError **error)
{
    g_autofree char *text =
        g_strdup_printf("the frame at byte %" PRIu64 " %s", frame->offset, problem);
    return damaged(text, error);
}

void frame_buffer_deinit(struct frame_buffer *buffer)
{
    g_free(buffer->stored);
    g_free(buffer->unpacked);
    *buffer = (struct frame_buffer){0};
}

static bool reserve(uint8_t **bytes, size_t *capacity, size_t size, GError **error)
{
    if (size <= *capacity)
        return true;
    if (!array_try_resize(bytes, size + FRAME_PADDING, 1, error))
        return false;
    *capacity = size;
    return true;
}

bool container_read(const struct container *container, const struct frame *frame,
                    struct frame_buffer *buffer, struct protobuf *message, GError **error)
{
    if (!reserve(&buffer->stored, &buffer->stored_capacity, frame->size, error) ||
        !input_read(container->input, frame->offset, buffer->stored, frame->size, error))
        return false;
    *message = protobuf_over(buffer->stored, frame->size);
    if (!frame->unpacked_size)
        return true;

    if (!reserve(&buffer->unpacked, &buffer->unpacked_capacity, frame->unpacked_size, error))
        return false;
    int size = LZ4_decompress_safe((const char *)buffer->stored, (char *)buffer->unpacked,
                                   frame->size, frame->unpacked_size);
    if (size != (int)frame->unpacked_size)
        return frame_fail(frame, "does not decompress", error);
    *message = protobuf_over(buffer->unpacked, size);
    uint64_t length;
    if (!protobuf_varint(message, &length) || length != protobuf_size(*message))
        return frame_fail(frame, "has the wrong length inside", error);
    return true;
}

static bool section_as_frame(struct section section, struct frame *frame, GError **error)
{
    if (section.size > MAX_SECTION_SIZE)
        return damaged("a section claims an absurd size", error);
    *frame = (struct frame){section.offset, section.size};
    return true;
}

static bool read_section(const struct container *container, struct section section,
                         struct frame_buffer *buffer, struct protobuf *message, GError **error)
{
    struct frame frame;
    return section_as_frame(section, &frame, error) &&
           container_read(container, &frame, buffer, message, error);
}

static bool find_contents(const struct input *input, struct section *contents, GError **error)
{
    char head[sizeof FILE_MARK - 1] = {0};
    size_t head_size = MIN(sizeof head, input->size);
    if (!input_read(input, 0, head, head_size, error))
        return false;
    if (memcmp(head, FILE_MARK, head_size) != 0)
        return fail(error, ERROR_INPUT, "is not an Nsight Systems report");

    struct {
        uint64_t offset;
        char mark[MARK_SIZE];
    } tail = {0};
    uint64_t end = input->size - sizeof tail;
    if (input->size >= sizeof head + sizeof tail &&
        !input_read(input, end, &tail, sizeof tail, error))
        return false;
    if (memcmp(tail.mark, END_MARK, MARK_SIZE) != 0)
        return fail(error, ERROR_INPUT,
                    "the report is cut short (truncated): its end mark is missing; copy it again");
    uint64_t offset = GUINT64_FROM_LE(tail.offset);
    *contents = (struct section){offset, end - offset};
    return offset <= end || damaged("its table of contents lies outside the file", error);
}

static bool find_sections(const struct container *container, struct sections *sections,
                          GError **error)
{
    local(frame_buffer) buffer = {0};
    struct section place;
    struct protobuf contents;
    if (!find_contents(container->input, &place, error) ||
        !read_section(container, place, &buffer, &contents, error))
        return false;
    for (struct protobuf entry; protobuf_next_child(&contents, 1, &entry);) {
        struct protobuf name = protobuf_child(entry, 1);
        struct section section = {protobuf_integer(entry, 2, 0), protobuf_integer(entry, 3, 0)};
        if (section.offset > place.offset || section.size > place.offset - section.offset)
            return damaged("a section lies outside the file", error);
        if (protobuf_equals(name, "Raw Sampling Data"))
            sections->stream = section;
        else if (protobuf_equals(name, "Sampling Data Offsets"))
            sections->offsets = section;
        else if (protobuf_equals(name, "Time Conversion Data"))
            sections->clocks = section;
        else if (protobuf_equals(name, "UI Data"))
            sections->display = section;
    }
    if (contents.is_damaged)
        return damaged("its table of contents is malformed", error);
    if (sections->stream.size < MARK_SIZE || !sections->offsets.size)
        return damaged("its table of contents lists no event data", error);
    return true;
}

/** Keeps "2024.2.3" of "2024.2.3.38-242334140272v0". */
static bool read_release(struct container *container, struct section display, GError **error)
{
    local(frame_buffer) buffer = {0};
    struct protobuf message;
    if (!read_section(container, display, &buffer, &message, error))
        return false;
    struct protobuf version = protobuf_child(message, 6);
    size_t size = MIN(protobuf_size(version), sizeof container->release - 1);
    for (size_t i = 0, dots = 0; i < size; i++) {
        if (version.at[i] == '.' ? ++dots == 3 : !g_ascii_isdigit(version.at[i]))
            break;
        container->release[i] = (char)version.at[i];
    }
    return true;
}

unsigned container_release(const struct container *container)
{
    g_auto(GStrv) words = g_strsplit(container->release, ".", 3);
    unsigned numbers[3] = {0};
    for (size_t i = 0; words[i]; i++)
        numbers[i] = MIN(g_ascii_strtoull(words[i], NULL, 10), i ? 99 : 9999);
    return RELEASE(numbers[0], numbers[1], numbers[2]);
}

/** `max_unpacked_size` is 0 for a frame that is not compressed. */
static bool next_frame(struct file_cursor *cursor, uint64_t max_unpacked_size, struct frame *frame,
                       GError **error)
{
    uint8_t bytes[20];
    size_t available = MIN(sizeof bytes, cursor->end - cursor->offset);
    if (!input_read(cursor->input, cursor->offset, bytes, available, error))
        return false;
    struct protobuf header = protobuf_over(bytes, available);
    uint64_t size, unpacked_size = 0;
    protobuf_varint(&header, &size);
    size_t after_size = protobuf_size(header);
    if (max_unpacked_size)
        protobuf_varint(&header, &unpacked_size);
    if (cursor->size_covers_header)
        size -= after_size - protobuf_size(header);

    *frame = (struct frame){cursor->offset + available - protobuf_size(header)};
    if (header.is_damaged || size > cursor->end - frame->offset)
        return frame_fail(frame, "claims a size beyond the end of its section", error);
    if (size > MAX_FRAME_SIZE || unpacked_size > MIN(max_unpacked_size, size * MAX_LZ4_RATIO) ||
        (max_unpacked_size && !unpacked_size))
        return frame_fail(frame, "claims an absurd size", error);
    frame->size = size;
    frame->unpacked_size = unpacked_size;
    cursor->offset = frame->offset + size;
    return true;
}

static bool next_frame_unpacks(const struct container *container, struct file_cursor cursor)
{
    local(frame_buffer) buffer = {0};
    struct frame frame;
    struct protobuf message;
    return next_frame(&cursor, MAX_EVENT_FRAME_SIZE, &frame, NULL) &&
           container_read(container, &frame, &buffer, &message, NULL);
}

/** Nothing in the file says how sizes are counted, but LZ4 accepts only the exact one. */
static bool sizes_cover_header(const struct container *container, struct file_cursor cursor)
{
    if (next_frame_unpacks(container, cursor))
        return false;
    cursor.size_covers_header = true;
    return next_frame_unpacks(container, cursor);
}

static bool find_event_frames(struct container *container, struct file_cursor cursor,
                              GError **error)
{
    for (size_t capacity = 0; cursor.offset < cursor.end; container->event_frame_count++) {
        if (container->event_frame_count == capacity) {
            capacity = 2 * capacity + 64;
            if (!array_try_resize(&container->event_frames, capacity, sizeof(struct frame), error))
                return false;
        }
        struct frame *frame = &container->event_frames[container->event_frame_count];
        if (!next_frame(&cursor, MAX_EVENT_FRAME_SIZE, frame, error))
            return false;
    }
    return true;
}

static bool find_closing_frames(struct container *container, struct file_cursor cursor,
                                GError **error)
{
    enum { THREAD_COUNT = 5 };
    struct frame *parts = container->parts;
    local(frame_buffer) buffer = {0};
    struct protobuf summary;
    if (!container_read(container, &parts[PART_SUMMARY], &buffer, &summary, error) ||
        !next_frame(&cursor, MAX_FRAME_SIZE, &parts[PART_STRINGS], error))
        return false;
    if (protobuf_integer(summary, THREAD_COUNT, 0) &&
        !next_frame(&cursor, 0, &parts[PART_THREADS], error))
        return false;
    return cursor.offset == cursor.end || next_frame(&cursor, 0, &parts[PART_TARGET], error);
}

static bool find_frames(struct container *container, const struct sections *sections,
                        GError **error)
{
    local(frame_buffer) buffer = {0};
    struct protobuf offsets;
    char mark[MARK_SIZE];
    if (!read_section(container, sections->offsets, &buffer, &offsets, error) ||
        !input_read(container->input, sections->stream.offset, mark, MARK_SIZE, error))
        return false;
    if (memcmp(mark, STREAM_MARK, MARK_SIZE) != 0)
        return damaged("its event data does not start with " STREAM_MARK, error);
    if (!protobuf_equals(protobuf_child(offsets, 1), "lz4"))
        return fail(error, ERROR_INPUT,
                    "the report is not compressed with LZ4; convert it with `nsys export --type "
                    "sqlite` and open the result");
    uint64_t start = sections->stream.offset + MARK_SIZE, size = sections->stream.size - MARK_SIZE;
    uint64_t strings = protobuf_integer(offsets, 2, UINT64_MAX);
    if (strings >= size)
        return damaged("its string table lies outside the event data", error);

    struct file_cursor events = {container->input, start, start + strings};
    if (!next_frame(&events, 0, &container->parts[PART_SESSION], error) ||
        !next_frame(&events, 0, &container->parts[PART_SUMMARY], error))
        return false;
    struct file_cursor closing = {container->input, start + strings, start + size};
    events.size_covers_header = closing.size_covers_header =
        sizes_cover_header(container, events.offset < events.end ? events : closing);
    return find_event_frames(container, events, error) &&
           find_closing_frames(container, closing, error);
}

bool container_init(struct container *container, const struct input *input, GError **error)
{
    *container = (struct container){.input = input};
    struct sections sections = {0};
    return find_sections(container, &sections, error) &&
           section_as_frame(sections.clocks, &container->parts[PART_CLOCKS], error) &&
           read_release(container, sections.display, error) &&
           find_frames(container, &sections, error);
}

void container_deinit(struct container *container)
{
    g_free(container->event_frames);
}
