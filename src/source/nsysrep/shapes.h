/* The shapes that one thread has learnt, and the loop that sorts a frame's events by them. */
#pragma once

#include "source/nsysrep/queue.h"

struct shapes *shapes_create(void);
void shapes_destroy(struct shapes *shapes);

/**
 * Moves `events`, the rest of an unpacked frame, to their queues until one has no known shape. A
 * queue is drained only to make room, so one that got an event is not empty.
 */
bool shapes_take(struct shapes *shapes, struct protobuf *events, GError **error);

/** Notes an event that shapes_take() left, so that those like it go to `queue`. */
void shapes_learn(struct shapes *shapes, const struct example *example, struct queue *queue);

/** Forgets all shapes if there is no room for more. The queues must be empty. */
void shapes_make_room(struct shapes *shapes);
