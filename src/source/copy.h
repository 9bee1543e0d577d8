#pragma once

#include "source/source.h"

#include <sqlite3.h>

/** Which rows source_copy() writes. Each function is optional. */
struct copy_selection {
    /**
     * May clear `keep[row]`, which starts as true. The batch has all the table's columns, in the
     * table's order. Called by one thread at a time, in each table's order; tables may take turns.
     */
    void (*choose_rows)(void *context, const struct source_table *table, const struct batch *batch,
                        bool *keep);
    void *context;

    /** False leaves the table empty, and unread. */
    bool (*wants_table)(void *context, const struct source_table *table);
};

/**
 * Creates the source's tables in `database` and fills them in order, all or nothing. `filter` may
 * be NULL. Captured environments are never written: their rows in TARGET_INFO_SYSTEM_ENV and
 * META_DATA_CAPTURE are left out, and their strings in StringIds are empty.
 */
bool source_copy(struct source *source, sqlite3 *database, const struct copy_selection *selection,
                 GError **error);
