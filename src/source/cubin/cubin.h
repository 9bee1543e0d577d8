/*
 * The functions and the line table of a cubin, which is an ELF file with a section for each
 * function. All sections start at address 0, so code is named by a position instead: the section's
 * number above bit 32, and the offset in it below.
 */
#pragma once

#include "source/cubin/line_table.h"

struct cubin_function {
    int64_t start, end; /* positions */
    uint32_t name;      /* a string */
    uint64_t address;   /* where it was loaded, if this is the loaded image; otherwise 0 */
    uint64_t symbol;    /* its index in the symbol table */
};

struct cubin {
    GArray *functions; /* of struct cubin_function; some lie inside the kernel that calls them */
    GArray *rows;      /* of struct cubin_row */
};

/** Both arrays are empty if it has no line table. The caller adds the error's subject. */
struct cubin *cubin_create(const void *bytes, size_t size, struct strings *strings, GError **error);
void cubin_destroy(struct cubin *cubin);
DEFINE_GUARD(cubin, cubin_destroy)
