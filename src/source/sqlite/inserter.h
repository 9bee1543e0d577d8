/* Appends batches to a table. Most of SQLite's time goes to each statement and each binding. */
#pragma once

#include "source/source.h"

#include <sqlite3.h>

/** The database must have the table, with those columns. */
struct inserter *inserter_create(sqlite3 *database, const struct source_table *table);
void inserter_destroy(struct inserter *inserter);

/** Adds those rows of the batch. On failure, the database has the message. */
bool inserter_add(struct inserter *inserter, const struct batch *batch, const uint32_t *rows,
                  size_t count);
