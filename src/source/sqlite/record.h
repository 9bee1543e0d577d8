/* SQLite's record format: a header of serial types, then the values. Reads up to PADDING past the
 * end. */
#pragma once

#include "source/source.h"

#include <math.h>
#include <string.h>

enum { PADDING = 64, SERIAL_REAL = 7, SERIAL_FIRST_BLOB = 12 };

struct field {
    uint32_t position; /* in the record */
    uint32_t slot;     /* in the batch */
};

/* By serial type: the bytes that a number takes, and how to get it from a big-endian word. */
static const uint8_t number_size[SERIAL_FIRST_BLOB] = {0, 1, 2, 3, 4, 6, 8, 8};
static const struct {
    uint8_t shift, type;
    int8_t mask, constant;
} number_form[SERIAL_FIRST_BLOB] = {
    {0, VALUE_NULL, 0, 0},      {56, VALUE_INTEGER, -1, 0}, {48, VALUE_INTEGER, -1, 0},
    {40, VALUE_INTEGER, -1, 0}, {32, VALUE_INTEGER, -1, 0}, {16, VALUE_INTEGER, -1, 0},
    {0, VALUE_INTEGER, -1, 0},  {0, VALUE_REAL, -1, 0},     {0, VALUE_INTEGER, 0, 0},
    {0, VALUE_INTEGER, 0, 1},   {0, VALUE_NULL, 0, 0},      {0, VALUE_NULL, 0, 0},
};

static inline uint64_t read_varint(const uint8_t **cursor)
{
    const uint8_t *bytes = *cursor;
    uint64_t value = *bytes++;
    if (G_UNLIKELY(value & 0x80)) {
        value &= 0x7f;
        int length = 1;
        for (bool more = true; more && length < 8; length++) {
            more = *bytes & 0x80;
            value = value << 7 | (*bytes++ & 0x7f);
        }
        if (length == 8 && bytes[-1] & 0x80)
            value = value << 8 | *bytes++;
    }
    *cursor = bytes;
    return value;
}

static inline uint64_t load_word(const uint8_t *bytes)
{
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    return word;
}

static inline void skip_varint(const uint8_t **cursor)
{
    uint64_t last_bytes = ~GUINT64_FROM_LE(load_word(*cursor)) & 0x8080808080808080;
    *cursor += last_bytes ? __builtin_ctzll(last_bytes) / 8 + 1 : 9;
}

static inline uint64_t serial_size(uint64_t serial)
{
    return serial < SERIAL_FIRST_BLOB ? number_size[serial] : (serial - SERIAL_FIRST_BLOB) / 2;
}

static inline void store(const struct batch_column *column, size_t row, uint64_t serial,
                         const uint8_t *bytes)
{
    if (G_LIKELY(serial < SERIAL_FIRST_BLOB)) {
        int64_t word = (int64_t)GUINT64_FROM_BE(load_word(bytes));
        column->value[row].integer =
            (word >> number_form[serial].shift & number_form[serial].mask) |
            number_form[serial].constant;
        column->type[row] = number_form[serial].type;
        if (G_UNLIKELY(serial == SERIAL_REAL) && isnan(column->value[row].real)) {
            column->value[row].integer = 0;
            column->type[row] = VALUE_NULL;
        }
    } else {
        column->value[row].bytes = (const char *)bytes;
        column->size[row] = serial_size(serial);
        column->type[row] = serial % 2 ? VALUE_TEXT : VALUE_BLOB;
    }
}

/** False if the record contradicts its size, which is below 2 GiB. `fields` go by position. */
static inline bool decode_record(const struct field *fields, size_t field_count,
                                 const uint8_t *record, uint64_t size, const struct batch *batch,
                                 size_t row)
{
    const uint8_t *header = record;
    uint64_t offset = read_varint(&header);
    if (offset > size)
        return false;
    const uint8_t *header_end = record + offset;
    uint32_t position = 0;
    for (size_t i = 0; i < field_count; i++) {
        struct field field = fields[i];
        for (; position < field.position && header < header_end; position++) {
            uint64_t serial = read_varint(&header);
            offset += MIN(serial_size(serial), UINT32_MAX);
        }
        /* A row that is older than a column ends before it. */
        uint64_t serial = header < header_end ? read_varint(&header) : 0;
        uint64_t next = offset + serial_size(serial);
        if (G_UNLIKELY(next > size))
            return false;
        store(&batch->columns[field.slot], row, serial, record + offset);
        offset = next;
        position++;
    }
    return header <= header_end;
}
