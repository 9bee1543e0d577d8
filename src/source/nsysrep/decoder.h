/* Turns the events of one frame into rows. Each thread has its own decoder. */
#pragma once

#include "source/nsysrep/file.h"
#include "source/nsysrep/shapes.h"

#define KIND_BIT(kind) (UINT32_C(1) << (kind))
G_STATIC_ASSERT(EVENT_KIND_COUNT <= 32);

struct decoder {
    struct rows *rows; /* one for each scan, ordered by kind */
    size_t row_count;
    uint64_t serials[EVENT_KIND_COUNT]; /* the last one given out */
    struct frame_contents contents;     /* of the last frame */
    struct event_census census;         /* of all frames so far */

    const struct nsysrep *file;
    const struct frame *frame;
    struct frame_buffer buffer;
    struct record outer, inner;
    const struct metric_layout *layout; /* of the last generic event; or NULL */
    struct shapes *shapes;
    struct queue queues[EVENT_KIND_COUNT];
};

struct decoder *decoder_create(const struct nsysrep *file, struct scan *const *scans, size_t count);
void decoder_destroy(struct decoder *decoder);

/** Adds to the batches of `decoder->rows`. Their text lasts until the next call. */
bool decoder_read(struct decoder *decoder, const struct frame *frame, GError **error);
