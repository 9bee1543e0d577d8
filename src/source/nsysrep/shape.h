/*
 * A short cut past parsing. Most events have the same tags and the same number widths as some
 * earlier one, so every field lies at the same offset. A shape remembers the bits that fix such a
 * layout and where the wanted columns are in it; one masked comparison then replaces the walk over
 * the fields. Parsing into records, followed by rows_add(), gives the same rows and takes all other
 * events.
 *
 * Here an event starts with the tag and the length that it has in its frame.
 */
#pragma once

#include "source/nsysrep/rows.h"

#include <stdalign.h>

enum {
    SHAPE_MAX_SIZE = 255,
    SHAPE_MAX_CELLS = 64,
    SHAPE_BLOCK_SIZE = 32,
    SHAPE_USUAL_BLOCKS = 2, /* always compared, which is cheaper than a mispredicted branch */
    SHAPE_MAX_BLOCKS = (SHAPE_MAX_SIZE + 1) / SHAPE_BLOCK_SIZE,
};

typedef uint64_t shape_block __attribute__((vector_size(SHAPE_BLOCK_SIZE)));
typedef uint64_t half_block __attribute__((vector_size(SHAPE_BLOCK_SIZE / 2)));

/** Where a field's value lies in its event. An integer of size 0 is 0. */
struct field_place {
    uint8_t offset, size;
    uint8_t type; /* enum value_type */
};

struct shape {
    struct queue *queue; /* this and `next` are for the owner's use */
    struct shape *next;

    /* A cell is an event's value for one column. These have a bit for each. */
    uint64_t varint_cells, null_cells;

    /* Blocks skip the bytes that fix nothing, such as text. One that is not in use is zeros. */
    uint8_t block_count, block_offset[SHAPE_MAX_BLOCKS];
    alignas(64) struct {
        shape_block mask, bits;
    } blocks[SHAPE_MAX_BLOCKS];

    struct field_place cells[SHAPE_MAX_CELLS];
};

/** An event that parsed without error and has no stack or serial number. */
struct example {
    struct protobuf event;
    unsigned payload;   /* the field that holds the rows' outer message; SLOT_NULL if unread */
    unsigned kind_slot; /* a field of that message that chooses the tables; or SLOT_NULL */
};

/** However short the event, this may read SHAPE_MAX_SIZE + SHAPE_BLOCK_SIZE bytes. */
static inline bool shape_matches(const struct shape *shape, const uint8_t *event)
{
    shape_block difference = {0};
    for (size_t i = 0; i < SHAPE_USUAL_BLOCKS || G_UNLIKELY(i < shape->block_count); i++) {
        shape_block block;
        memcpy(&block, event + (i ? shape->block_offset[i] : 0), sizeof block);
        difference |= (block & shape->blocks[i].mask) ^ shape->blocks[i].bits;
    }
    half_block halves[2];
    memcpy(halves, &difference, sizeof halves);
    halves[0] |= halves[1];
    return !(halves[0][0] | halves[0][1]);
}

/**
 * The event must fit SHAPE_MAX_SIZE. The cells are the columns of those of the `count` rows that
 * are not stacks, in order. False if some column needs more than copying.
 */
bool shape_learn(struct shape *shape, const struct example *example, const struct rows *rows,
                 size_t count);
