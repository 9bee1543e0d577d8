/*
 * A short cut past parsing. Most events have the same tags and the same number widths as some
 * recent one, so every field lies at the same offset. A shape remembers the bits that fix such a
 * layout and where the wanted columns are in it; one masked comparison then replaces the walk over
 * the fields. record_parse() followed by rows_add() gives the same rows, and takes all other
 * events.
 */
#pragma once

#include "source/nsysrep/rows.h"

enum {
    SHAPE_BITS = 11,
    SHAPE_COUNT = 1 << SHAPE_BITS,
    SHAPE_MIN_SIZE = 8,
    SHAPE_MAX_SIZE = 255,
    SHAPE_MAX_CELLS = 48,
};

struct cell {
    uint8_t offset, size;
    uint8_t type; /* enum value_type */
};

/** All zeros matches nothing. */
struct shape {
    uint8_t size;
    uint8_t kind, is_call, misses; /* for the caller's use */
    struct cell watched;
    struct cell cells[SHAPE_MAX_CELLS];
    struct {
        uint64_t mask, bits;
    } words[(SHAPE_MAX_SIZE + 7) / 8]; /* the last one in use ends with the event */
};

static inline uint64_t shape_word(const uint8_t *bytes)
{
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    return GUINT64_FROM_LE(word);
}

/** A hash below SHAPE_COUNT of where the varints end. The size must be within a shape's limits. */
static inline size_t shape_index(const uint8_t *event, size_t size)
{
    const uint64_t continuation_bits = 0x8080808080808080;
    uint64_t hash = size ^ (shape_word(event + size - 8) & continuation_bits);
    for (size_t offset = 0; offset + 8 < size; offset += 8)
        hash = (hash << 1 | hash >> 63) ^ (shape_word(event + offset) & continuation_bits);
    return (hash ^ hash >> 29) * 0x9e3779b97f4a7c15 >> (64 - SHAPE_BITS);
}

static inline bool shape_matches(const struct shape *shape, const uint8_t *event, size_t size)
{
    if (shape->size != size)
        return false;
    uint64_t difference = 0;
    size_t i = 0;
    for (; 8 * i + 8 < size; i++)
        difference |= (shape_word(event + 8 * i) & shape->words[i].mask) ^ shape->words[i].bits;
    return !difference &&
           (shape_word(event + size - 8) & shape->words[i].mask) == shape->words[i].bits;
}

/**
 * Adds the matching event to each of the rows that the shape was learnt with. Reads up to
 * FRAME_PADDING bytes past the event.
 */
bool shape_add(const struct shape *shape, const uint8_t *event, struct rows *rows, size_t count,
               GError **error);

/**
 * Replaces the shape by that of an event that parsed without error and has no stack or serial
 * number. Field `payload` of the event is the rows' outer message, and `shape->watched` tells where
 * that has field `watched`. False, with a shape that matches nothing, if some column needs more
 * than copying.
 */
bool shape_learn(struct shape *shape, struct protobuf event, unsigned payload, unsigned watched,
                 const struct rows *rows, size_t count);
