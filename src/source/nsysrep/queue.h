/*
 * Events of one kind that matched a shape and wait to become rows. Reading many of them a column at
 * a time needs no branch for each event or value.
 */
#pragma once

#include "source/nsysrep/shape.h"

/* So few that the events are still in the nearest cache. */
enum { QUEUE_SIZE = 128 };

struct queue {
    struct rows *rows; /* the tables of this kind; borrowed */
    size_t row_count;
    size_t count;
    const uint8_t *events[QUEUE_SIZE];
    const struct shape *shapes[QUEUE_SIZE]; /* learnt with `rows` */
};

/** The queue must not be full. */
static inline void queue_add(struct queue *queue, const uint8_t *event, const struct shape *shape)
{
    size_t row = queue->count++;
    queue->events[row] = event;
    queue->shapes[row] = shape;
}

/** Adds the events to the rows, and empties the queue. Reads up to 8 bytes past each event. */
bool queue_drain(struct queue *queue, GError **error);
