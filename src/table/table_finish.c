/* The last step of a table: statistics, shares, order and length. */
#include "table/result.h"

#include "base/parallel.h"

#include <stdlib.h>
#include <string.h>

static bool settle_rows(void *context, unsigned worker G_GNUC_UNUSED, size_t row,
                        GError **error G_GNUC_UNUSED)
{
    const struct table *table = context;
    for (size_t i = 0; i < table->column_count; i++)
        if (table_row(table, row)[i].type == CELL_DISTRIBUTION)
            distribution_settle(table_row(table, row)[i].distribution);
    return true;
}

static struct cell statistic(struct table *table, enum fold fold, const struct distribution *values)
{
    if (fold == FOLD_COUNT)
        return integer_cell(values->count);
    if (!values->count)
        return NULL_CELL;
    if (fold == FOLD_MEDIAN && values->is_rounded)
        result_note(table->result,
                    "merged medians over more than %d distinct values are within 0.05%% of the "
                    "exact ones; all other numbers are exact",
                    MAX_EXACT_VALUES);
    switch (fold) {
    case FOLD_TOTAL:
        return integer_cell(values->total);
    case FOLD_MEAN:
        return real_cell(values->mean);
    case FOLD_MEDIAN:
        return real_cell(values->median);
    case FOLD_LEAST:
        return integer_cell(values->least);
    case FOLD_MOST:
        return integer_cell(values->most);
    default:
        return real_cell(distribution_deviation(values));
    }
}

static int64_t rank_of(const struct table *table, size_t row)
{
    return table->has_rank ? table_row(table, row)[0].integer : 0;
}

static void compute_column(struct table *table, size_t index)
{
    const struct column *column = &table->columns[index];
    size_t of = table_column(table, column->of),
           per = column->per ? table_column(table, column->per) : of;
    local(keys) sums = {1, sizeof(double)};
    for (size_t row = 0; column->fold == FOLD_SHARE && row < table->row_count; row++)
        *(double *)keys_at(&sums, KEY(rank_of(table, row))) +=
            cell_number(table_row(table, row)[per]);

    for (size_t row = 0; row < table->row_count; row++) {
        struct cell *cells = table_row(table, row);
        double part = cell_number(cells[of]);
        if (cells[of].type == CELL_NULL)
            continue;
        if (column->fold == FOLD_SHARE)
            cells[index] = real_cell(
                part ? 100 * part / *(double *)keys_at(&sums, KEY(rank_of(table, row))) : 0);
        else if (column->fold == FOLD_RATIO)
            cells[index] = real_cell((column->type == COLUMN_PERCENT ? 100 : 1) * part /
                                     cell_number(cells[per]));
        else
            cells[index] = statistic(table, column->fold, cells[of].distribution);
    }
}

static int compare_cells(struct cell a, struct cell b)
{
    if (a.type != b.type)
        return (a.type == CELL_NULL) - (b.type == CELL_NULL) ?: (int)a.type - (int)b.type;
    if (a.type == CELL_TEXT)
        return strcmp(a.text, b.text);
    if (a.type == CELL_REAL)
        return (a.real > b.real) - (a.real < b.real);
    return a.type == CELL_INTEGER ? compare_integers(a.integer, b.integer) : 0;
}

struct sort_key {
    size_t column;
    bool is_descending;
};

static int compare_rows(const void *first, const void *second, void *keys)
{
    const struct cell *a = *(struct cell *const *)first, *b = *(struct cell *const *)second;
    for (size_t i = 0; i < ((GArray *)keys)->len; i++) {
        struct sort_key key = g_array_index((GArray *)keys, struct sort_key, i);
        int order = compare_cells(a[key.column], b[key.column]);
        if (order)
            return key.is_descending && a[key.column].type == b[key.column].type ? -order : order;
    }
    return 0;
}

/** The stated order, then every key, so that ties never depend on how threads were scheduled. */
static GArray *sort_keys(const struct table *table)
{
    GArray *keys = g_array_new(FALSE, FALSE, sizeof(struct sort_key));
    if (table->has_rank && table->spec.flags & TABLE_GROUPED)
        g_array_append_vals(keys, &(struct sort_key){0}, 1);
    g_auto(GStrv) names = g_strsplit(table->spec.order, ",", -1);
    for (char **name = names; *name; name++)
        g_array_append_vals(
            keys, &(struct sort_key){table_column(table, *name + (**name == '-')), **name == '-'},
            1);
    for (size_t i = 0; i < table->column_count; i++)
        if (table->columns[i].fold == FOLD_KEY)
            g_array_append_vals(keys, &(struct sort_key){i}, 1);
    return keys;
}

static GPtrArray *choose_rows(const struct table *table)
{
    GPtrArray *rows = g_ptr_array_sized_new(table->row_count);
    for (size_t row = 0; row < table->row_count; row++)
        g_ptr_array_add(rows, table_row(table, row));
    if (table->spec.order) {
        g_autoptr(GArray) keys = sort_keys(table);
        g_ptr_array_sort_with_data(rows, compare_rows, keys);
    }
    bool is_cut_by_rank = table->has_rank && table->spec.flags & TABLE_GROUPED;
    size_t kept = 0, place = 0;
    for (size_t i = 0; i < rows->len; i++, place++) {
        const struct cell *row = rows->pdata[i];
        if (is_cut_by_rank && kept &&
            row[0].integer != ((struct cell *)rows->pdata[kept - 1])[0].integer)
            place = 0;
        if (!table->spec.top || place < table->spec.top)
            rows->pdata[kept++] = rows->pdata[i];
    }
    g_ptr_array_set_size(rows, (int)kept);
    return rows;
}

static void replace_rows(struct table *table, const GPtrArray *rows)
{
    struct cell *cells = g_new(struct cell, rows->len * table->column_count + 1), *out = cells;
    for (size_t row = 0; row < rows->len; row++) {
        for (size_t i = 0; i < table->column_count; i++) {
            struct cell cell = ((struct cell *)rows->pdata[row])[i];
            if (table->columns[i].flags & HIDDEN)
                continue;
            table->result->has_overflowed |= cell.type == CELL_INTEGER &&
                                             cell.integer == INT64_MAX &&
                                             (table->columns[i].type == COLUMN_DURATION ||
                                              table->columns[i].type == COLUMN_BYTES);
            *out++ = cell;
        }
    }
    for (size_t i = 0; i < table->row_count * table->column_count; i++)
        if (table->cells[i].type == CELL_DISTRIBUTION)
            distribution_destroy(table->cells[i].distribution);
    g_free(table->cells);
    table->cells = cells;
    table->row_count = table->capacity = rows->len;

    size_t shown = 0;
    for (size_t i = 0; i < table->column_count; i++)
        if (!(table->columns[i].flags & HIDDEN))
            table->columns[shown++] = table->columns[i];
    table->columns[table->column_count = shown] = (struct column){0};
}

void table_finish(struct table *table)
{
    bool has_statistics = false;
    for (size_t i = 0; i < table->column_count; i++)
        has_statistics |= table->columns[i].fold >= FOLD_COUNT;
    if (has_statistics)
        parallel_for(table->row_count, settle_rows, table, NULL);
    for (size_t i = 0; i < table->column_count; i++)
        if (table->columns[i].fold >= FOLD_COUNT)
            compute_column(table, i);
    for (size_t i = 0; i < table->column_count; i++)
        if (table->columns[i].fold == FOLD_SHARE || table->columns[i].fold == FOLD_RATIO)
            compute_column(table, i);
    g_autoptr(GPtrArray) rows = choose_rows(table);
    replace_rows(table, rows);
    keys_deinit(&table->groups);
}
