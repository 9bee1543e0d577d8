#include "table/values.h"

#include "base/memory.h"

#include <string.h>

void column_values_deinit(struct column_values *values)
{
    g_free(values->validity);
    g_free(values->data);
    g_free(values->types);
    *values = (struct column_values){0};
}

static size_t grown_capacity(const struct column_values *values, size_t rows)
{
    return (MAX(rows, 2 * values->capacity) + 63) / 64 * 64;
}

void column_values_reserve(struct column_values *values, size_t rows)
{
    if (rows <= values->capacity)
        return;
    size_t capacity = grown_capacity(values, rows);
    values->validity = g_renew(uint8_t, values->validity, capacity / 8);
    memset(values->validity + values->capacity / 8, 0, (capacity - values->capacity) / 8);
    values->data = array_resize(values->data, capacity, sizeof *values->data);
    if (values->types)
        values->types = g_renew(uint8_t, values->types, capacity);
    values->capacity = capacity;
}

bool column_values_try_reserve(struct column_values *values, size_t rows, GError **error)
{
    if (rows > values->capacity &&
        !array_try_resize(&values->data, grown_capacity(values, rows), sizeof *values->data, error))
        return false;
    column_values_reserve(values, rows);
    return true;
}

union stored_value stored_value_of(struct cell cell, struct strings *texts)
{
    return (union stored_value){cell.type == CELL_TEXT   ? strings_add(texts, cell.text)
                                : cell.type == CELL_NULL ? 0
                                                         : cell.integer};
}

void column_values_set(struct column_values *values, size_t row, enum cell_type type,
                       union stored_value value)
{
    uint8_t bit = 1 << row % 8;
    values->data[row] = value;
    if (type == CELL_NULL) {
        values->validity[row / 8] &= ~bit;
        return;
    }
    values->validity[row / 8] |= bit;
    if (values->type == CELL_NULL)
        values->type = type;
    if (type != values->type && !values->types)
        values->types = memset(g_new(uint8_t, values->capacity), values->type, values->capacity);
    if (values->types)
        values->types[row] = type;
}

struct column_values column_values_take(const struct column_values *values, const uint32_t *rows,
                                        size_t count)
{
    struct column_values taken = {0};
    column_values_reserve(&taken, count);
    for (size_t i = 0; i < count; i++)
        column_values_set(&taken, i, column_values_type(values, rows[i]), values->data[rows[i]]);
    return taken;
}
