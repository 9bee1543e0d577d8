/* Gathers the columns that a scan asked for from records into batches. */
#pragma once

#include "source/nsysrep/schema.h"

struct origin {
    const struct record *record;
    unsigned slot, older_slot;
};

struct rows {
    const struct table_map *map;
    struct scan *scan;
    struct batch batch;
    struct record *outer, *inner;
    uint64_t inner_fields; /* those that `inner` must have been given before rows_add() */
    bool reads_serial;     /* some column is a serial number */
    struct origin origins[MAX_SCAN_COLUMNS];
};

/** The two records are borrowed, and may be shared with other rows of the same thread. */
void rows_init(struct rows *rows, const struct table_map *map, struct scan *scan,
               struct record *outer, struct record *inner);
void rows_deinit(struct rows *rows);

bool rows_grow(struct rows *rows, GError **error);

/** Drops the rows so far. */
void rows_clear(struct rows *rows);

/** Adds a row from the records as they are now. Text must stay in place until rows_flush(). */
static inline bool rows_add(struct rows *rows, GError **error)
{
    if (rows->map->derive && !rows->map->derive(rows->outer, rows->inner))
        return true;
    if (G_UNLIKELY(rows->batch.count == rows->batch.capacity) && !rows_grow(rows, error))
        return false;
    size_t row = rows->batch.count++;
    for (size_t i = 0, count = rows->batch.column_count; i < count; i++) {
        const struct record *record = rows->origins[i].record;
        const struct batch_column *column = &rows->batch.columns[i];
        unsigned slot = rows->origins[i].slot;
        slot = record->type[slot] ? slot : rows->origins[i].older_slot;
        uint8_t type = record->type[slot];
        column->value[row] = type == VALUE_NULL ? (union value){0} : record->value[slot];
        if (type == VALUE_TEXT)
            column->size[row] = record->size[slot];
        column->type[row] = type;
    }
    return true;
}

/** Makes the serial numbers of a frame count on from those of the frames before it. */
void rows_offset_serials(struct rows *rows, uint64_t offset);

/** Hands the rows to the scan as batch `batch.sequence`, and starts the next. */
bool rows_flush(struct rows *rows, unsigned worker, GError **error);
