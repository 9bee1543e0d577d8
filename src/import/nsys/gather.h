/* Joins the chunks that threads produce in any order into columns in the table's order. */
#pragma once

#include "model/spans.h"

#include <pthread.h>

enum { MAX_GATHERED = ATTRIBUTES + 5 };

struct gather {
    size_t column_count;
    size_t item_size[MAX_GATHERED];
    void *column[MAX_GATHERED]; /* the caller may steal them when all chunks are in */
    size_t count;
    int row_column; /* a column of positions within a batch, to make absolute; or -1 */

    size_t capacity, next_sequence, source_rows;
    GHashTable *early; /* chunks that wait for their turn, by sequence */
    pthread_mutex_t order_lock;
    pthread_rwlock_t growth_lock;
};

struct chunk {
    size_t sequence;
    size_t count;
    size_t source_rows;   /* in the batch, including those that were left out */
    size_t expected_rows; /* in all chunks together; 0 if unknown */
    void *column[MAX_GATHERED];
};

void gather_init(struct gather *gather);
void gather_deinit(struct gather *gather);

/** Returns the column's index. */
size_t gather_add_column(struct gather *gather, size_t item_size);

/** Copies the chunk. Safe to call from several threads, and waits for none of them to decode. */
bool gather_chunk(struct gather *gather, const struct chunk *chunk, GError **error);
