#include "source/nsysrep/rows.h"

#include "base/memory.h"

/* Several times what a real frame gives: 7000 events, each with a deep stack or many metrics. */
enum { MAX_BATCH_CELLS = 1 << 24 };

void rows_init(struct rows *rows, const struct table_map *map, struct scan *scan,
               struct record *outer, struct record *inner)
{
    *rows = (struct rows){.map = map, .scan = scan, .outer = outer, .inner = inner};
    rows->batch.column_count = scan->column_count;
    rows->inner_fields = map->derive && map->inner ? ALL_FIELDS : 0;
    for (size_t i = 0; i < scan->column_count; i++) {
        int position = source_table_column(scan->table, scan->columns[i]);
        struct column_map column = position < 0 ? (struct column_map){0} : map->columns[position];
        rows->origins[i] =
            (struct origin){column.flags & INNER ? inner : outer, column.slot, column.older_slot};
        rows->inner_fields |= column.flags & INNER ? field_bit(column.slot) : 0;
        rows->reads_serial |= is_serial_slot(column.slot);
    }
}

void rows_deinit(struct rows *rows)
{
    for (size_t i = 0; i < rows->batch.packed_count; i++) {
        g_free(rows->batch.packed[i].times);
        g_free(rows->batch.packed[i].data);
    }
    g_free(rows->batch.packed);
    batch_deinit(&rows->batch);
}

bool rows_grow(struct rows *rows, GError **error)
{
    struct batch *batch = &rows->batch;
    size_t capacity = MAX(2 * batch->capacity, 256);
    if (capacity * MAX(batch->column_count, 1) > MAX_BATCH_CELLS)
        return fail(error, ERROR_INPUT,
                    "the report is damaged: a frame holds an absurd number of rows of %s; copy it "
                    "again",
                    rows->map->name);
    for (size_t i = 0; i < batch->column_count; i++) {
        struct batch_column *column = &batch->columns[i];
        if (!array_try_resize(&column->type, capacity, sizeof *column->type, error) ||
            !array_try_resize(&column->value, capacity, sizeof *column->value, error) ||
            !array_try_resize(&column->size, capacity, sizeof *column->size, error))
            return false;
    }
    batch->capacity = capacity;
    return true;
}

void rows_clear(struct rows *rows)
{
    rows->batch.count = 0;
    for (size_t i = 0; i < rows->batch.packed_count; i++)
        rows->batch.packed[i].count = 0;
}

void rows_offset_serials(struct rows *rows, uint64_t offset)
{
    for (size_t i = 0; i < rows->batch.column_count; i++) {
        if (!is_serial_slot(rows->origins[i].slot))
            continue;
        union value *serials = rows->batch.columns[i].value;
        for (size_t row = 0; row < rows->batch.count; row++)
            if (serials[row].integer)
                serials[row].integer += (int64_t)offset;
    }
}

bool rows_flush(struct rows *rows, unsigned worker, GError **error)
{
    /* Even an empty batch has arrays. */
    if (!rows->batch.capacity && !rows_grow(rows, error))
        return false;
    bool consumed = rows->scan->consume(rows->scan->context, worker, &rows->batch, error);
    rows_clear(rows);
    rows->batch.sequence++;
    return consumed;
}
