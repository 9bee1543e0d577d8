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
    SHAPE_MAX_BLOCKS = (SHAPE_MAX_SIZE + 1) / SHAPE_BLOCK_SIZE,
};

typedef uint64_t shape_block __attribute__((vector_size(SHAPE_BLOCK_SIZE)));

/** A cell is an event's value for one column. */
enum cell_form { FORM_NULL, FORM_BYTE, FORM_VARINT, FORM_TEXT, FORM_COUNT };

/** For each form, a bit for each cell that has it. An integer of size 0 is 0, and has two forms. */
typedef uint64_t cell_forms __attribute__((vector_size(8 * FORM_COUNT)));

struct shape {
    alignas(64) cell_forms forms;
    struct queue *queue; /* this and `next` are for the owner's use */
    struct shape *next;

    size_t block_count; /* up to the last bit that matters */
    shape_block mask[SHAPE_MAX_BLOCKS], bits[SHAPE_MAX_BLOCKS];

    uint32_t cell_offset[SHAPE_MAX_CELLS];
    uint8_t cell_size[SHAPE_MAX_CELLS];
    uint8_t cell_type[SHAPE_MAX_CELLS]; /* enum value_type */
};

/** An event that parsed without error and has no stack or serial number. */
struct example {
    struct protobuf event;
    unsigned payload;   /* the field that holds the rows' outer message; SLOT_NULL if unread */
    unsigned kind_slot; /* a field of that message that chooses the tables; or SLOT_NULL */
};

/** However short the event, this may read SHAPE_MAX_BLOCKS blocks. */
static inline bool shape_matches(const struct shape *shape, const uint8_t *event)
{
    shape_block difference = {0};
    for (size_t i = 0; i < shape->block_count; i++) {
        shape_block block;
        memcpy(&block, event + i * sizeof block, sizeof block);
        difference |= (block & shape->mask[i]) ^ shape->bits[i];
    }
    return !(difference[0] | difference[1] | difference[2] | difference[3]);
}

/**
 * The event must fit SHAPE_MAX_SIZE. The cells are the columns of those of the `count`
 * rows that are not stacks, in order. False if some column needs more than copying.
 */
bool shape_learn(struct shape *shape, const struct example *example, const struct rows *rows,
                 size_t count);
