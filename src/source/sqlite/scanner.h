/* The page scanner: decodes a table's leaf pages on all cores. connection_scan() is its twin. */
#pragma once

#include "source/source.h"
#include "source/sqlite/btree.h"

/** How a table is stored. */
struct table_layout {
    uint32_t root_page;
    int rowid_column; /* the INTEGER PRIMARY KEY, whose value is the row's key; or -1 */
};

bool scanner_scan(const struct pager *pager, const struct table_layout *layout,
                  const GArray *leaves, struct scan *scan, GError **error);
