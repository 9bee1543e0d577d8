#include "source/nsysrep/shapes.h"

#include "base/vectors.h"

#include <stdlib.h>

enum {
    MAX_SHAPES = 2048,
    SLOT_BITS = 12,
    MAX_TRIES = 4, /* among the shapes of one slot */
    GUESS_BITS = 11,
    GUESS_BLOCKS = 2,           /* enough for the usual columns of the usual events */
    MISSES_BEFORE_LEARNING = 4, /* learning costs more than parsing */
};
G_STATIC_ASSERT(SHAPE_MAX_SIZE + SHAPE_BLOCK_SIZE <= (int)FRAME_PADDING);

/** The last two matches among events of one size and type. */
struct guess {
    const struct shape *latest, *previous;
};

struct shapes {
    struct {
        size_t count;
        struct guess guesses[1 << GUESS_BITS];
        struct shape *slots[1 << SLOT_BITS]; /* each a list, newest first */
        uint8_t misses[1 << SLOT_BITS];
    } known;
    struct shape all[MAX_SHAPES];
};

struct shapes *shapes_create(void)
{
    struct shapes *shapes = aligned_alloc(alignof(struct shapes), sizeof *shapes);
    if (!shapes)
        g_error("out of memory");
    memset(&shapes->known, 0, sizeof shapes->known);
    return shapes;
}

void shapes_destroy(struct shapes *shapes)
{
    free(shapes);
}

/** Right for a tag of one byte and a length below 256, which matching a shape then proves. */
static inline size_t presumed_size(const uint8_t *event)
{
    size_t length = event[1];
    return 2 + length + (length >> 7);
}

static inline bool can_have_shape(size_t size)
{
    return size >= SHAPE_MIN_SIZE && size <= SHAPE_MAX_SIZE;
}

/** A hash of the size and of where the varints end. */
static inline size_t slot_of(const uint8_t *event, size_t size)
{
    half_block sum, part;
    memcpy(&sum, event + size - sizeof sum, sizeof sum);
    for (size_t offset = 0; offset < size - sizeof sum; offset += sizeof sum) {
        memcpy(&part, event + offset, sizeof part);
        sum ^= part;
    }
    sum &= 0x8080808080808080;
    return (sum[0] + (sum[1] >> 4) + size) * 0x9e3779b97f4a7c15 >> (64 - SLOT_BITS);
}

static inline const struct shape *find(const struct shapes *shapes, const uint8_t *event,
                                       size_t size)
{
    const struct shape *shape = shapes->known.slots[slot_of(event, size)];
    for (size_t tries = 0; shape && tries < MAX_TRIES; tries++, shape = shape->next)
        if (shape_matches(shape, event, shape->block_count))
            return shape;
    return NULL;
}

static inline struct guess *guess_for(struct shapes *shapes, const uint8_t *event)
{
    uint32_t head;
    memcpy(&head, event, sizeof head);
    return &shapes->known.guesses[head * 0x9e3779b1 >> (32 - GUESS_BITS)];
}

static inline void guess_next_time(struct shapes *shapes, const uint8_t *event,
                                   const struct shape *shape)
{
    struct guess *guess = guess_for(shapes, event);
    if (shape->block_count <= GUESS_BLOCKS && shape != guess->latest)
        *guess = (struct guess){shape, guess->latest};
}

static inline bool is_right(const struct shape *guess, const uint8_t *event)
{
    return guess && shape_matches(guess, event, GUESS_BLOCKS);
}

/** The usual case, kept apart so that it compiles to a straight loop. Returns where it stopped. */
WITH_WIDE_VECTORS static const uint8_t *take_guessed(struct shapes *shapes, const uint8_t *frame,
                                                     const uint8_t *event, const uint8_t *end)
{
    while (true) {
        __builtin_prefetch(event + 512);
        const uint8_t *next = event + presumed_size(event);
        if (G_UNLIKELY(next > end))
            return event;
        const struct guess *guess = guess_for(shapes, event);
        const struct shape *shape = guess->latest;
        if (G_UNLIKELY(!is_right(shape, event)) && !is_right(shape = guess->previous, event))
            return event;
        if (G_UNLIKELY(shape->queue->count == QUEUE_SIZE))
            return event;
        queue_add(shape->queue, event - frame, shape);
        event = next;
    }
}

WITH_WIDE_VECTORS bool shapes_take(struct shapes *shapes, const uint8_t *frame,
                                   struct protobuf *events, GError **error)
{
    while (protobuf_size(*events)) {
        const uint8_t *event = events->at = take_guessed(shapes, frame, events->at, events->end);
        size_t size = presumed_size(event);
        if (!can_have_shape(size) || size > protobuf_size(*events))
            break;
        const struct shape *shape = find(shapes, event, size);
        if (!shape)
            break;
        guess_next_time(shapes, event, shape);
        if (shape->queue->count == QUEUE_SIZE && !queue_drain(shape->queue, frame, error))
            return false;
        queue_add(shape->queue, event - frame, shape);
        events->at += size;
    }
    return true;
}

void shapes_learn(struct shapes *shapes, const struct example *example, struct queue *queue)
{
    size_t size = protobuf_size(example->event);
    if (!can_have_shape(size) || size != presumed_size(example->event.at) ||
        shapes->known.count == MAX_SHAPES)
        return;
    size_t slot = slot_of(example->event.at, size);
    struct shape *shape = &shapes->all[shapes->known.count];
    if (++shapes->known.misses[slot] % MISSES_BEFORE_LEARNING ||
        !shape_learn(shape, example, queue->rows, queue->row_count))
        return;
    shape->queue = queue;
    shape->next = shapes->known.slots[slot];
    shapes->known.slots[slot] = shape;
    shapes->known.count++;
    guess_next_time(shapes, example->event.at, shape);
}

void shapes_make_room(struct shapes *shapes)
{
    if (shapes->known.count == MAX_SHAPES)
        memset(&shapes->known, 0, sizeof shapes->known);
}
