/* The sections and frames of a .nsys-rep, as docs/formats.md describes them. */
#pragma once

#include "base/input.h"
#include "source/protobuf.h"

struct frame {
    uint64_t offset; /* in the file, past the sizes; 0 if the file has no such frame */
    uint32_t size;
    uint32_t unpacked_size; /* 0 if it is not compressed */
};

/** The fields of an event frame's message. */
enum { FRAME_EVENT = 1, FRAME_GENERIC_EVENT = 2 };

/** The frames and sections that occur once. */
enum part {
    PART_SESSION,
    PART_SUMMARY,
    PART_STRINGS,
    PART_THREADS,
    PART_TARGET,
    PART_CLOCKS,
    PART_COUNT,
};

struct container {
    const struct input *input;
    char release[16]; /* "2024.2.3"; empty if the file does not say */
    struct frame parts[PART_COUNT];
    struct frame *event_frames;
    size_t event_frame_count;
};

#define RELEASE(year, number, patch) ((year)*10000u + (number)*100u + (patch))

/** Finds every frame and checks its sizes. Call container_deinit() even if it fails. */
bool container_init(struct container *container, const struct input *input, GError **error);
void container_deinit(struct container *container);

/** As RELEASE() gives it; 0 if unknown. */
unsigned container_release(const struct container *container);

/** So many bytes after a compressed frame's message may be read, though they mean nothing. */
enum { FRAME_PADDING = 320 };

/** One thread's memory for reading frames. It starts as zeros. */
struct frame_buffer {
    uint8_t *stored, *unpacked;
    size_t stored_capacity, unpacked_capacity;
};

void frame_buffer_deinit(struct frame_buffer *buffer);

/** `message` lasts until the buffer is used again. It is empty if the frame is absent. */
bool container_read(const struct container *container, const struct frame *frame,
                    struct frame_buffer *buffer, struct protobuf *message, GError **error);

/** Sets an error about the frame, where `problem` is a predicate, and returns false. */
bool frame_fail(const struct frame *frame, const char *problem, GError **error);

#define MALFORMED "holds a malformed record"
