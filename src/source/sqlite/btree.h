/* The structure of a SQLite file: its header, and which pages hold a table's rows. */
#pragma once

#include "base/input.h"

#include <string.h>

struct pager {
    const struct input *input;
    uint32_t page_size;
    uint32_t usable_size; /* without the bytes that extensions reserve at the end of a page */
    uint32_t page_count;
    bool is_utf8;
};

enum { PAGE_INTERIOR = 5, PAGE_LEAF = 13 };

/** With `may_be_short`, missing pages are no error, since a log beside the file can hold them. */
bool pager_init(struct pager *pager, const struct input *input, bool may_be_short, GError **error);

/** Reads `count` consecutive pages. Pages are numbered from 1. */
bool pager_read(const struct pager *pager, uint32_t first, size_t count, uint8_t *buffer,
                GError **error);

/** Sets `error` and returns false. */
bool pager_damaged(uint32_t page, const char *problem, GError **error);

/** The leaf pages (uint32_t) of the table at `root`, in row order. NULL on error. */
GArray *btree_leaves(const struct pager *pager, uint32_t root, GError **error);

static inline uint32_t read_be16(const uint8_t *bytes)
{
    uint16_t value;
    memcpy(&value, bytes, sizeof value);
    return GUINT16_FROM_BE(value);
}

static inline uint32_t read_be32(const uint8_t *bytes)
{
    return read_be16(bytes) << 16 | read_be16(bytes + 2);
}
