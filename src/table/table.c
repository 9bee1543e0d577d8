#include "table/table.h"

#include <string.h>

static const char *keep(struct strings *texts, const char *text)
{
    return text ? strings_get(texts, strings_add(texts, text)) : NULL;
}

struct table *table_create(const struct table_spec *spec, struct strings *texts, int64_t rank)
{
    struct table *table = g_new0(struct table, 1);
    table->texts = texts;
    table->has_rank = rank != NO_VALUE;
    table->rank = rank;
    size_t count = 0;
    while (spec->columns[count].name)
        count++;
    table->columns = g_new0(struct column, count + 2);
    table->values = g_new0(struct column_values, count + 1);
    if (table->has_rank)
        table->columns[table->column_count++] = (struct column){"rank", COLUMN_ID};
    for (const struct column *column = spec->columns; column->name; column++)
        table->columns[table->column_count++] = (struct column){
            keep(texts, column->name), column->type, NULL, column->fold, keep(texts, column->of),
            keep(texts, column->per),  column->flags};
    table->spec = (struct table_spec){keep(texts, spec->name),
                                      keep(texts, spec->title),
                                      keep(texts, spec->caption),
                                      table->columns,
                                      spec->flags,
                                      keep(texts, spec->order),
                                      spec->top,
                                      spec->brief};
    table->groups.width = 1;
    for (size_t i = 0; i < table->column_count; i++)
        table->groups.width += table->columns[i].fold == FOLD_KEY;
    return table;
}

void table_clear_column(struct table *table, size_t column)
{
    struct column_values *values = &table->values[column];
    for (size_t row = 0; values->type == CELL_DISTRIBUTION && row < table->row_count; row++)
        if (column_values_type(values, row) == CELL_DISTRIBUTION)
            distribution_destroy(values->data[row].distribution);
    column_values_deinit(values);
}

void table_destroy(struct table *table)
{
    for (size_t i = 0; i < table->column_count; i++)
        table_clear_column(table, i);
    g_free(table->values);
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
    table->spec.caption = keep(table->texts, caption);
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
    return table_cell(table, row, table_column(table, name));
}

void table_set(struct table *table, size_t row, size_t column, struct cell cell)
{
    column_values_set(&table->values[column], row, cell.type, stored_value_of(cell, table->texts));
}

struct cell *table_read_row(const struct table *table, size_t row, struct cell *cells)
{
    for (size_t i = 0; i < table->column_count; i++)
        cells[i] = table_cell(table, row, i);
    return cells;
}

void table_send(const struct table *table, struct sink *sink)
{
    g_autofree struct cell *cells = g_new(struct cell, table->column_count + 1);
    sink->begin_table(sink, table);
    for (size_t row = 0; row < table->row_count; row++)
        if (!sink->add_row(sink, table_read_row(table, row, cells)))
            break;
}

static bool is_less(struct cell a, struct cell b)
{
    return a.type == CELL_INTEGER ? a.integer < b.integer : a.real < b.real;
}

static struct cell fold_cells(enum fold fold, struct cell into, struct cell from)
{
    if (into.type == CELL_NULL)
        return from;
    if (from.type == CELL_DISTRIBUTION) {
        distribution_merge(into.distribution, from.distribution);
        distribution_destroy(from.distribution);
        return into;
    }
    if (fold == FOLD_BITS)
        return integer_cell(into.integer | from.integer);
    if (fold != FOLD_SUM)
        return is_less(from, into) == (fold == FOLD_MIN) ? from : into;
    return from.type == CELL_INTEGER ? integer_cell(add_saturating(into.integer, from.integer))
                                     : real_cell(into.real + from.real);
}

void table_insert(struct table *table, const struct cell *cells)
{
    union stored_value *stored = g_newa(union stored_value, table->column_count);
    int64_t *key = g_newa(int64_t, table->groups.width);
    key[0] = 0;
    for (size_t i = 0, width = 1; i < table->column_count; i++) {
        stored[i] = stored_value_of(cells[i], table->texts);
        if (table->columns[i].fold == FOLD_KEY)
            key[width++] = cells[i].type == CELL_NULL ? NO_VALUE : stored[i].integer;
    }
    size_t row =
        table->spec.flags & TABLE_GROUPED ? keys_add(&table->groups, key) : table->row_count;
    bool is_new = row == table->row_count;
    table->row_count += is_new;
    for (size_t i = 0; i < table->column_count; i++) {
        enum fold fold = table->columns[i].fold;
        if (is_new) {
            column_values_reserve(&table->values[i], table->row_count);
            column_values_set(&table->values[i], row, cells[i].type, stored[i]);
        } else if (fold != FOLD_KEY && cells[i].type != CELL_NULL) {
            table_set(table, row, i, fold_cells(fold, table_cell(table, row, i), cells[i]));
        }
    }
}

bool table_add(struct table *table, const struct cell *cells)
{
    struct cell *row = g_newa(struct cell, table->column_count);
    for (size_t i = 0; i < table->column_count; i++) {
        if (i == 0 && table->has_rank)
            row[i] = integer_cell(table->rank);
        else
            row[i] = table->columns[i].fold < FOLD_SHARE ? *cells++ : NULL_CELL;
    }
    if (table->is_streaming)
        return table->stream->add_row(table->stream, row);
    table_insert(table, row);
    /* Unsorted rows beyond the top would only be cut again. */
    return !table->spec.top || table->spec.order || table->row_count < table->spec.top;
}
