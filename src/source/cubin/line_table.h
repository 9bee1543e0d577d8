/* Decodes a cubin's .debug_line with libdw. */
#pragma once

#include "base/keys.h"
#include "base/strings.h"

#define NO_CALLER UINT32_MAX

/** Rows that only name the site of an inlined call cover no code. */
struct cubin_row {
    int64_t start, end; /* positions, as in cubin.h */
    int64_t file_size;  /* of the source when it was compiled; 0 if unknown */
    uint32_t file;      /* a string */
    int line;           /* not positive if the code belongs to no line */
    uint32_t caller;    /* the earlier row that it was inlined into, or NO_CALLER */
};

/** libdw takes about 40 times as much memory. */
enum { MAX_LINE_TABLE = 16 << 20 };

/**
 * Appends struct cubin_rows. Each sequence's addresses must have a number above bit 32 that ascends
 * through the table, and `sections` must map that number to the sequence's uint32_t section.
 */
bool line_table_decode(const GByteArray *table, const struct keys *sections,
                       struct strings *strings, GArray *rows, GError **error);
