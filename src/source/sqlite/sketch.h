/*
 * Reads ordinary records without walking their headers value by value, as decode_record() does: all
 * offsets come from one vector sum, and the values are then read a column at a time.
 */
#pragma once

#include "source/sqlite/record.h"

enum { SKETCH_FIELDS = 16 };

typedef int8_t byte_vector __attribute__((vector_size(SKETCH_FIELDS)));
typedef uint8_t unsigned_vector __attribute__((vector_size(SKETCH_FIELDS)));
typedef uint64_t word_pair __attribute__((vector_size(SKETCH_FIELDS)));

/** Where the first values of a record are. */
struct sketch {
    unsigned_vector end; /* of each value, within `values` */
    const uint8_t *serials, *values;
};

/** The record of a sketch whose values are all NULL. */
static const uint8_t blank_record[PADDING];

/** What consecutive records have in common. */
struct sketcher {
    byte_vector wanted; /* -1 in the first `count` lanes */
    size_t count;
    byte_vector serials; /* of the last record; neighbours often have the same */
    unsigned_vector end;
    uint64_t size;      /* of those values together; huge if they cannot be sketched */
    byte_vector varied; /* not 0 for the values whose serial type has changed */
};

static inline void sketcher_measure(struct sketcher *sketcher, byte_vector serials)
{
    const uint64_t ones = 0x0101010101010101;
    byte_vector text_sizes = (byte_vector)((unsigned_vector)serials >> 1) - SERIAL_FIRST_BLOB / 2;
    word_pair sizes = (word_pair)((serials & (serials < 5)) | (6 & (serials == 5)) |
                                  (8 & ((serials | 1) == 7)) | (text_sizes & (text_sizes > 0)));

    /* Multiplying by 0x0101... gives running sums. None has wrapped unless one reached 192 first.
     */
    uint64_t low = GUINT64_FROM_LE(sizes[0]) * ones,
             high = (GUINT64_FROM_LE(sizes[1]) + (low >> 56)) * ones;
    word_pair end = {GUINT64_TO_LE(low), GUINT64_TO_LE(high)},
              trouble = (word_pair)serials | (end & end << 1);
    sketcher->varied |= serials ^ sketcher->serials;
    sketcher->serials = serials;
    sketcher->end = (unsigned_vector)end;
    sketcher->size = (trouble[0] | trouble[1]) & ones << 7 ? UINT32_MAX : high >> 56;
}

static inline byte_vector wanted_serials(const struct sketcher *sketcher, const uint8_t *record)
{
    byte_vector serials;
    memcpy(&serials, record + 1, sizeof serials);
    return serials & sketcher->wanted;
}

/** False for what only decode_record() handles: long texts and headers, short rows and damage. */
static inline bool sketch_fits(const struct sketcher *sketcher, const uint8_t *record,
                               uint64_t size)
{
    return record[0] < 0x80 && record[0] > sketcher->count && record[0] + sketcher->size <= size;
}

static inline bool sketch_record(struct sketcher *sketcher, const uint8_t *record, uint64_t size,
                                 struct sketch *sketch)
{
    byte_vector serials = wanted_serials(sketcher, record);
    word_pair change = (word_pair)(serials ^ sketcher->serials);
    if (change[0] | change[1])
        sketcher_measure(sketcher, serials);
    *sketch = (struct sketch){sketcher->end, record + 1, record + (record[0] & 0x7f)};
    return sketch_fits(sketcher, record, size);
}

/** Fields just beyond a sketch, such as a kernel's graph node. They are NULL in most files. */
struct late_fields {
    size_t reach;                 /* how many leading values they take; 0 if there are none */
    unsigned_vector must_be_0[2]; /* the bits of the header for which they are all NULL */
};

static inline bool are_late_fields_null(const struct late_fields *late, const uint8_t *record)
{
    unsigned_vector header[2];
    memcpy(header, record + 1, sizeof header);
    word_pair found =
        (word_pair)((header[0] & late->must_be_0[0]) | (header[1] & late->must_be_0[1]));
    return !(found[0] | found[1]) && record[0] > late->reach;
}

/** `serial` is the type of the field in every sketch, or -1 if it varies. */
static inline void read_sketched_field(const struct sketch *sketches, size_t count,
                                       struct field field, int serial, const struct batch *batch)
{
    const struct batch_column *whole = &batch->columns[field.slot];
    const struct batch_column column = {whole->type + batch->count, whole->value + batch->count,
                                        whole->size + batch->count};
    size_t before = field.position ? field.position - 1 : 0, is_later = field.position ? 0xff : 0;
    if (serial < 0 || serial >= SERIAL_FIRST_BLOB || serial == SERIAL_REAL) {
        for (size_t i = 0; i < count; i++)
            store(&column, i, sketches[i].serials[field.position],
                  sketches[i].values + (sketches[i].end[before] & is_later));
        return;
    }
    int shift = number_form[serial].shift;
    memset(column.type, number_form[serial].type, count);
    for (size_t i = 0; !number_size[serial] && i < count; i++)
        column.value[i].integer = serial == 9;
    for (size_t i = 0; number_size[serial] && i < count; i++)
        column.value[i].integer = (int64_t)GUINT64_FROM_BE(load_word(
                                      sketches[i].values + (sketches[i].end[before] & is_later))) >>
                                  shift;
}
