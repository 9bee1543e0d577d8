/* A protobuf message spread into slots by field number, from which rows are gathered. */
#pragma once

#include "source/protobuf.h"
#include "source/source.h"

/** Slot 0 is always NULL. The last slots hold what is computed rather than read. */
enum {
    SLOT_NULL = 0,
    SLOT_COMPUTED = 120,
    SLOT_SERIAL = SLOT_COMPUTED, /* the event's number in its frame, from 1; 0 if it has none */
    SLOT_SERIAL_OR_NULL,         /* the same, but NULL if it has none */
    SLOT_INDEX,                  /* the position in a repeated field */
    SLOT_OWNER,                  /* field 1 of the enclosing message */
    SLOT_DERIVED,                /* this and the rest are set by the table's own function */
    SLOT_COUNT = 128,
};

static inline bool is_serial_slot(unsigned slot)
{
    return slot == SLOT_SERIAL || slot == SLOT_SERIAL_OR_NULL;
}

struct record {
    uint8_t type[SLOT_COUNT];      /* enum value_type */
    union value value[SLOT_COUNT]; /* stale where the type is VALUE_NULL */
    uint32_t size[SLOT_COUNT];
};

static inline void record_clear(struct record *record)
{
    memset(record->type, VALUE_NULL, sizeof record->type);
}

static inline void record_set_integer(struct record *record, unsigned slot, uint64_t value)
{
    record->type[slot] = VALUE_INTEGER;
    record->value[slot].integer = (int64_t)value;
}

static inline void record_set_real(struct record *record, unsigned slot, double value)
{
    record->type[slot] = VALUE_REAL;
    record->value[slot].real = value;
}

static inline void record_set_bytes(struct record *record, unsigned slot, struct protobuf bytes)
{
    record->type[slot] = VALUE_TEXT;
    record->value[slot].bytes = bytes.at ? (const char *)bytes.at : "";
    record->size[slot] = protobuf_size(bytes);
}

static inline void record_set_text(struct record *record, unsigned slot, const char *text)
{
    record_set_bytes(record, slot, protobuf_over(text, strlen(text)));
}

/** 0 unless the slot holds an integer. */
static inline uint64_t record_integer(const struct record *record, unsigned slot)
{
    return record->type[slot] == VALUE_INTEGER ? (uint64_t)record->value[slot].integer : 0;
}

/** Empty unless the slot holds a string or sub-message. */
static inline struct protobuf record_bytes(const struct record *record, unsigned slot)
{
    if (record->type[slot] != VALUE_TEXT)
        return (struct protobuf){0};
    return protobuf_over(record->value[slot].bytes, record->size[slot]);
}

/** A set of field numbers that parsing never exhausts, as no field is numbered 0. */
#define ALL_FIELDS UINT64_MAX

static inline uint64_t field_bit(uint32_t number)
{
    return number < 64 ? UINT64_C(1) << number : 0;
}

/**
 * Replaces the record's contents, and stops once it has met each `wanted` field. The last of a
 * repeated field stays. False if what it read is damaged.
 */
bool record_parse_some(struct record *record, struct protobuf message, uint64_t wanted);

static inline bool record_parse(struct record *record, struct protobuf message)
{
    return record_parse_some(record, message, ALL_FIELDS);
}
