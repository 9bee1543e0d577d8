/*
 * Adds millions of rows of integers and interned texts to a table that is neither grouped nor cut.
 * Its slow twin is table_add(), which hashes every text of every row.
 */
#pragma once

#include "table/table.h"

/** Set the first two and leave the rest zero. */
struct appender {
    struct table *table;
    const struct strings *source; /* may grow meanwhile */
    uint32_t *own;                /* by string of `source`: the table's, or 0 if not yet known */
    size_t own_count;
};

void appender_deinit(struct appender *appender);

/**
 * As table_add() for `count` rows that lie `width` apart. Each has a string of `source` for each
 * COLUMN_TEXT and an integer for each other column. NO_VALUE and the empty string make an empty
 * cell.
 */
bool appender_add(struct appender *appender, const int64_t *rows, size_t count, size_t width);

/** Makes room for that many more rows, as it must before they are added. */
bool appender_expect(struct appender *appender, size_t rows, GError **error);
