#include "table/appender.h"

#include <string.h>

void appender_deinit(struct appender *appender)
{
    g_free(appender->own);
}

bool appender_expect(struct appender *appender, size_t rows, GError **error)
{
    struct table *table = appender->table;
    for (size_t i = 0; !table->is_streaming && i < table->column_count; i++)
        if (!column_values_try_reserve(&table->values[i], table->row_count + rows, error))
            return false;
    return true;
}

static uint32_t own_string(struct appender *appender, uint32_t string)
{
    if (string >= appender->own_count) {
        size_t count = 2 * (size_t)strings_count(appender->source);
        appender->own = g_renew(uint32_t, appender->own, count);
        memset(appender->own + appender->own_count, 0,
               (count - appender->own_count) * sizeof *appender->own);
        appender->own_count = count;
    }
    if (!appender->own[string])
        appender->own[string] =
            strings_add(appender->table->texts, strings_get(appender->source, string));
    return appender->own[string];
}

static bool stream_row(const struct appender *appender, const int64_t *row)
{
    struct table *table = appender->table;
    size_t count = table->column_count - table->has_rank;
    const struct column *columns = table->columns + table->has_rank;
    struct cell *cells = g_newa(struct cell, count);
    for (size_t i = 0; i < count; i++)
        cells[i] = columns[i].type == COLUMN_TEXT && row[i] != NO_VALUE
                       ? name_cell(strings_get(appender->source, (uint32_t)row[i]))
                       : integer_cell(row[i]);
    return table_add(table, cells);
}

static void append_column(struct appender *appender, size_t column, const int64_t *from,
                          size_t count, size_t width)
{
    const struct table *table = appender->table;
    struct column_values *values = &table->values[column];
    union stored_value *data = values->data;
    uint8_t *validity = values->validity;
    const bool is_text = table->columns[column].type == COLUMN_TEXT;
    const size_t end = table->row_count + count;
    bool has_any = false;
    g_assert(end <= values->capacity);
    for (size_t row = table->row_count; row < end;) {
        unsigned bits = 0;
        for (size_t stop = MIN(end, (row | 7) + 1); row < stop; row++, from += width) {
            bool has_value = *from != NO_VALUE && (*from || !is_text);
            data[row].integer = !has_value ? 0
                                : is_text  ? own_string(appender, (uint32_t)*from)
                                           : *from;
            bits |= (unsigned)has_value << row % 8;
        }
        validity[(row - 1) / 8] |= bits;
        has_any |= bits;
    }
    if (has_any)
        values->type = is_text ? CELL_TEXT : CELL_INTEGER;
}

bool appender_add(struct appender *appender, const int64_t *rows, size_t count, size_t width)
{
    struct table *table = appender->table;
    if (table->is_streaming) {
        for (size_t i = 0; i < count; i++)
            if (!stream_row(appender, rows + i * width))
                return false;
        return true;
    }
    if (table->has_rank)
        append_column(appender, 0, &table->rank, count, 0);
    for (size_t column = table->has_rank; column < table->column_count; column++)
        append_column(appender, column, rows + column - table->has_rank, count, width);
    table->row_count += count;
    return true;
}
