/* One value on its way into a table or out of it. */
#pragma once

#include "base/numbers.h"
#include "table/distribution.h"

#include <math.h>

enum cell_type { CELL_NULL, CELL_INTEGER, CELL_REAL, CELL_TEXT, CELL_DISTRIBUTION };

struct cell {
    enum cell_type type;
    union {
        int64_t integer;
        double real;
        const char *text; /* valid UTF-8 */
        struct distribution *distribution;
    };
};

#define NULL_CELL ((struct cell){CELL_NULL})

/** NO_VALUE, NaN and NULL make an empty cell. */
static inline struct cell integer_cell(int64_t value)
{
    return value == NO_VALUE ? NULL_CELL : (struct cell){CELL_INTEGER, .integer = value};
}

static inline struct cell real_cell(double value)
{
    return isfinite(value) ? (struct cell){CELL_REAL, .real = value} : NULL_CELL;
}

static inline struct cell text_cell(const char *text)
{
    return text ? (struct cell){CELL_TEXT, .text = text} : NULL_CELL;
}

/** An empty cell for an empty text. */
static inline struct cell name_cell(const char *name)
{
    return text_cell(*name ? name : NULL);
}

static inline struct cell percent_cell(double part, double whole)
{
    return whole > 0 ? real_cell(100 * part / whole) : NULL_CELL;
}

/** Moves the values into the cell, and with it into the table, leaving `*values` empty. */
static inline struct cell distribution_cell(struct distribution *values)
{
    struct distribution *moved = g_new(struct distribution, 1);
    *moved = *values;
    *values = (struct distribution){0};
    return (struct cell){CELL_DISTRIBUTION, .distribution = moved};
}

/** 0 for a cell that holds no number. */
static inline double cell_number(struct cell cell)
{
    return cell.type == CELL_INTEGER ? (double)cell.integer
           : cell.type == CELL_REAL  ? cell.real
                                     : 0;
}
