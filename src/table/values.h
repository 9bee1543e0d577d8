/*
 * The values of one column, in the layout of an Arrow array, so that a view needs no copy: a bitmap
 * of the rows that have a value, and eight bytes a row. Integers are Arrow's int64 and reals its
 * float64. Texts are numbers in the table's pool of strings.
 */
#pragma once

#include "base/strings.h"
#include "table/cell.h"

/** 0 in a row without a value. */
union stored_value {
    int64_t integer; /* also a text's string */
    double real;
    struct distribution *distribution; /* only until the table is finished */
};

/** Starts as all zeros. The table knows how many rows there are. */
struct column_values {
    enum cell_type type; /* of every value; CELL_NULL before the first */
    uint8_t *validity;   /* row i has a value if bit i % 8 of byte i / 8 is set */
    union stored_value *data;
    uint8_t *types; /* NULL unless the column mixes types, as SQL can: then each row's */
    size_t capacity;
};

/** Leaves the distributions to the caller. */
void column_values_deinit(struct column_values *values);

/** Makes room for `rows` rows. */
void column_values_reserve(struct column_values *values, size_t rows);

/** The same for a number of rows that comes from the input. */
bool column_values_try_reserve(struct column_values *values, size_t rows, GError **error);

/** A text is interned in `texts`. */
union stored_value stored_value_of(struct cell cell, struct strings *texts);

void column_values_set(struct column_values *values, size_t row, enum cell_type type,
                       union stored_value value);

static inline enum cell_type column_values_type(const struct column_values *values, size_t row)
{
    if (!(values->validity[row / 8] >> row % 8 & 1))
        return CELL_NULL;
    return values->types ? values->types[row] : values->type;
}

static inline struct cell column_values_cell(const struct column_values *values, size_t row,
                                             const struct strings *texts)
{
    enum cell_type type = column_values_type(values, row);
    return type == CELL_TEXT ? text_cell(strings_get(texts, (uint32_t)values->data[row].integer))
                             : (struct cell){type, .integer = values->data[row].integer};
}

/** A new column of the listed rows, in that order. */
struct column_values column_values_take(const struct column_values *values, const uint32_t *rows,
                                        size_t count);
