#include "table/appender.h"

#include <string.h>

void appender_deinit(struct appender *appender)
{
    g_free(appender->own);
}

void appender_expect(struct appender *appender, size_t rows)
{
    struct table *table = appender->table;
    for (size_t i = 0; !table->is_streaming && i < table->column_count; i++)
        column_values_reserve(&table->values[i], table->row_count + rows);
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

bool appender_add(struct appender *appender, const int64_t *row)
{
    struct table *table = appender->table;
    if (table->is_streaming)
        return stream_row(appender, row);
    if (table->row_count == table->values[0].capacity)
        appender_expect(appender, 1);
    const size_t at = table->row_count++, count = table->column_count, first = table->has_rank;
    const struct column *column = table->columns;
    struct column_values *values = table->values;
    for (size_t i = 0; i < count; i++, column++, values++) {
        int64_t value = i < first ? table->rank : row[i - first];
        bool is_text = column->type == COLUMN_TEXT;
        if (value == NO_VALUE || (is_text && !value)) {
            values->data[at].integer = 0;
            continue;
        }
        values->data[at].integer = is_text ? own_string(appender, (uint32_t)value) : value;
        values->type = is_text ? CELL_TEXT : CELL_INTEGER;
        values->validity[at / 8] |= 1 << at % 8;
    }
    return true;
}
