#include "source/nsysrep/shapes.h"

#include "base/vectors.h"

#include <stdlib.h>

enum { MAX_SHAPES = 2048, LIST_BITS = 12, MAX_TRIES = 16 };
G_STATIC_ASSERT(SHAPE_MAX_SIZE + SHAPE_BLOCK_SIZE <= (int)FRAME_PADDING);

struct shapes {
    size_t count;
    struct shape *lists[1 << LIST_BITS]; /* in each, the latest match comes first */
    struct shape all[MAX_SHAPES];
};

static void forget_all(struct shapes *shapes)
{
    shapes->count = 0;
    memset(shapes->lists, 0, sizeof shapes->lists);
}

struct shapes *shapes_create(void)
{
    struct shapes *shapes = aligned_alloc(alignof(struct shapes), sizeof *shapes);
    if (!shapes)
        abort(); /* as GLib does when a small allocation fails; errno says why */
    forget_all(shapes);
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

/** An event's first bytes hold its size and type. */
static inline struct shape **list_for(struct shapes *shapes, const uint8_t *event)
{
    uint32_t head;
    memcpy(&head, event, sizeof head);
    return &shapes->lists[head * 0x9e3779b1 >> (32 - LIST_BITS)];
}

static inline void put_first(struct shape **list, struct shape *shape)
{
    shape->next = *list;
    *list = shape;
}

static inline const struct shape *find(struct shape **list, const uint8_t *event)
{
    struct shape *shape = *list, *before = NULL;
    for (size_t tries = 1; shape && G_UNLIKELY(!shape_matches(shape, event)); tries++) {
        before = shape;
        shape = tries < MAX_TRIES ? shape->next : NULL;
    }
    if (G_UNLIKELY(shape && before)) {
        before->next = shape->next;
        put_first(list, shape);
    }
    return shape;
}

WITH_WIDE_VECTORS bool shapes_take(struct shapes *shapes, struct protobuf *events, GError **error)
{
    struct protobuf rest = *events;
    for (size_t size; protobuf_size(rest); rest.at += size) {
        size = presumed_size(rest.at);
        const struct shape *shape = find(list_for(shapes, rest.at), rest.at);
        if (G_UNLIKELY(!shape || size > protobuf_size(rest)))
            break;
        struct queue *queue = shape->queue;
        if (G_UNLIKELY(queue->count == QUEUE_SIZE) && !queue_drain(queue, error))
            return false;
        queue_add(queue, rest.at, shape);
    }
    events->at = rest.at;
    return true;
}

void shapes_learn(struct shapes *shapes, const struct example *example, struct queue *queue)
{
    size_t size = protobuf_size(example->event);
    if (size > SHAPE_MAX_SIZE || size != presumed_size(example->event.at) ||
        shapes->count == MAX_SHAPES)
        return;
    struct shape *shape = &shapes->all[shapes->count];
    if (!shape_learn(shape, example, queue->rows, queue->row_count))
        return;
    shape->queue = queue;
    put_first(list_for(shapes, example->event.at), shape);
    shapes->count++;
}

void shapes_make_room(struct shapes *shapes)
{
    if (shapes->count == MAX_SHAPES)
        forget_all(shapes);
}
