#include "table/result.h"

#include "base/memory.h"

#include <string.h>

struct cell distribution_cell(struct distribution *values)
{
    struct distribution *moved = g_new(struct distribution, 1);
    *moved = *values;
    *values = (struct distribution){0};
    return (struct cell){CELL_DISTRIBUTION, .distribution = moved};
}

struct table *table_create(struct result *result, const struct table_spec *spec, bool has_rank)
{
    struct table *table = g_new0(struct table, 1);
    table->result = result;
    table->has_rank = has_rank;
    size_t count = 0;
    while (spec->columns[count].name)
        count++;
    table->columns = g_new0(struct column, count + 2);
    if (has_rank)
        table->columns[table->column_count++] = (struct column){"rank", COLUMN_ID};
    for (const struct column *column = spec->columns; column->name; column++)
        table->columns[table->column_count++] = (struct column){result_keep(result, column->name),
                                                                column->type,
                                                                NULL,
                                                                column->fold,
                                                                result_keep(result, column->of),
                                                                result_keep(result, column->per),
                                                                column->flags};
    table->spec = (struct table_spec){result_keep(result, spec->name),
                                      result_keep(result, spec->title),
                                      result_keep(result, spec->caption),
                                      table->columns,
                                      spec->flags,
                                      result_keep(result, spec->order),
                                      spec->top};
    table->groups.width = 1;
    for (size_t i = 0; i < table->column_count; i++)
        table->groups.width += table->columns[i].fold == FOLD_KEY;
    return table;
}

void table_destroy(struct table *table)
{
    for (size_t i = 0; i < table->row_count * table->column_count; i++)
        if (table->cells[i].type == CELL_DISTRIBUTION)
            distribution_destroy(table->cells[i].distribution);
    g_free(table->cells);
    g_free(table->columns);
    keys_deinit(&table->groups);
    g_free(table);
}

void table_set_caption(struct table *table, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *caption = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    table->spec.caption = result_keep(table->result, caption);
}

size_t table_column(const struct table *table, const char *name)
{
    size_t i = 0;
    while (i < table->column_count && strcmp(table->columns[i].name, name) != 0)
        i++;
    g_assert(i < table->column_count);
    return i;
}

struct cell table_get(const struct table *table, size_t row, const char *name)
{
    return table_row(table, row)[table_column(table, name)];
}

static bool is_more_extreme(enum fold fold, struct cell cell, struct cell other)
{
    if (cell.type == CELL_INTEGER)
        return (cell.integer < other.integer) == (fold == FOLD_MIN);
    return cell.type == CELL_REAL && (cell.real < other.real) == (fold == FOLD_MIN);
}

static void fold_cell(enum fold fold, struct cell *into, struct cell from)
{
    if (from.type == CELL_NULL || fold == FOLD_KEY)
        return;
    if (into->type == CELL_NULL || (fold != FOLD_SUM && is_more_extreme(fold, from, *into))) {
        *into = from;
    } else if (from.type == CELL_DISTRIBUTION) {
        distribution_merge(into->distribution, from.distribution);
        distribution_destroy(from.distribution);
    } else if (fold == FOLD_SUM) {
        *into = from.type == CELL_INTEGER
                    ? integer_cell(add_saturating(into->integer, from.integer))
                    : real_cell(into->real + from.real);
    }
}

void table_insert(struct table *table, const struct cell *cells)
{
    if (table->row_count == table->capacity) {
        table->capacity = 2 * table->capacity + 16;
        table->cells =
            array_resize(table->cells, table->capacity, table->column_count * sizeof *cells);
    }
    struct cell *row = table_row(table, table->row_count);
    int64_t *key = g_newa(int64_t, table->groups.width);
    key[0] = 0;
    for (size_t i = 0, width = 1; i < table->column_count; i++) {
        row[i] = cells[i];
        if (row[i].type == CELL_TEXT)
            row[i].text = result_keep(table->result, row[i].text);
        /* Kept texts are equal only if their addresses are, so any cell's bits serve as a key. */
        if (table->columns[i].fold == FOLD_KEY)
            key[width++] = row[i].type == CELL_NULL   ? NO_VALUE
                           : row[i].type == CELL_TEXT ? (intptr_t)row[i].text
                                                      : row[i].integer;
    }
    size_t group =
        table->spec.flags & TABLE_GROUPED ? keys_add(&table->groups, key) : table->row_count;
    if (group == table->row_count) {
        table->row_count++;
        return;
    }
    for (size_t i = 0; i < table->column_count; i++)
        fold_cell(table->columns[i].fold, &table_row(table, group)[i], row[i]);
}

bool table_add(struct table *table, const struct cell *cells)
{
    struct cell *row = g_newa(struct cell, table->column_count);
    for (size_t i = 0; i < table->column_count; i++) {
        if (i == 0 && table->has_rank)
            row[i] = integer_cell(table->result->rank);
        else
            row[i] = table->columns[i].fold < FOLD_SHARE ? *cells++ : NULL_CELL;
    }
    if (table->is_streaming)
        return table->result->stream->add_row(table->result->stream, row);
    table_insert(table, row);
    /* Unsorted rows beyond the top would only be cut again. */
    return !table->spec.top || table->spec.order || table->row_count < table->spec.top;
}
