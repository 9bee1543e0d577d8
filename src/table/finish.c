#include "table/finish.h"

#include "base/parallel.h"

#include <string.h>

static bool settle_rows(void *context, unsigned worker G_GNUC_UNUSED, size_t row,
                        GError **error G_GNUC_UNUSED)
{
    const struct table *table = context;
    for (size_t i = 0; i < table->column_count; i++)
        if (column_values_type(&table->values[i], row) == CELL_DISTRIBUTION)
            distribution_settle(table->values[i].data[row].distribution);
    return true;
}

static struct cell statistic(enum fold fold, const struct distribution *values)
{
    if (fold == FOLD_COUNT)
        return integer_cell(values->count);
    if (!values->count)
        return NULL_CELL;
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
    return table->has_rank ? table->values[0].data[row].integer : 0;
}

static void compute_column(struct table *table, size_t index, struct table_caveats *caveats)
{
    const struct column *column = &table->columns[index];
    size_t of = table_column(table, column->of),
           per = column->per ? table_column(table, column->per) : of;
    local(keys) sums = {1, sizeof(double)};
    for (size_t row = 0; column->fold == FOLD_SHARE && row < table->row_count; row++)
        *(double *)keys_at(&sums, KEY(rank_of(table, row))) +=
            cell_number(table_cell(table, row, per));

    for (size_t row = 0; row < table->row_count; row++) {
        struct cell cell = table_cell(table, row, of);
        double part = cell_number(cell);
        if (cell.type == CELL_NULL)
            continue;
        if (column->fold == FOLD_SHARE) {
            cell = real_cell(part ? 100 * part / *(double *)keys_at(&sums, KEY(rank_of(table, row)))
                                  : 0);
        } else if (column->fold == FOLD_RATIO) {
            bool is_per_second =
                column->type == COLUMN_RATE && table->columns[per].type == COLUMN_DURATION;
            double scale = column->type == COLUMN_PERCENT ? 100 : is_per_second ? 1e9 : 1;
            cell = real_cell(scale * part / cell_number(table_cell(table, row, per)));
        } else {
            caveats->has_rounded_median |=
                column->fold == FOLD_MEDIAN && cell.distribution->is_rounded;
            cell = statistic(column->fold, cell.distribution);
        }
        table_set(table, row, index, cell);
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

struct row_order {
    const struct table *table;
    const GArray *keys; /* of struct sort_key */
};

static int compare_rows(const void *first, const void *second, void *context)
{
    const struct row_order *by = context;
    for (size_t i = 0; i < by->keys->len; i++) {
        struct sort_key key = g_array_index(by->keys, struct sort_key, i);
        struct cell a = table_cell(by->table, *(const uint32_t *)first, key.column),
                    b = table_cell(by->table, *(const uint32_t *)second, key.column);
        int order = compare_cells(a, b);
        if (order)
            return key.is_descending && a.type == b.type ? -order : order;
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

/** In order, and at least the first `top` of all. A row that cannot be among those is not sorted.
 */
static GArray *leading_rows(const struct table *table, size_t top)
{
    g_autoptr(GArray) keys = table->spec.order ? sort_keys(table) : NULL;
    struct row_order by = {table, keys};
    GArray *order = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    uint32_t last = NO_KEY;
    for (uint32_t row = 0; row < table->row_count; row++) {
        if (last == NO_KEY || compare_rows(&row, &last, &by) < 0)
            g_array_append_val(order, row);
        if (keys && order->len / 2 > top) {
            g_array_sort_with_data(order, compare_rows, &by);
            last = g_array_index(g_array_set_size(order, top), uint32_t, top - 1);
        }
    }
    if (keys)
        g_array_sort_with_data(order, compare_rows, &by);
    return order;
}

/** The rows (uint32_t) that stay, in their final order. */
static GArray *rank_rows(const struct table *table)
{
    bool is_cut_by_rank = table->has_rank && table->spec.flags & TABLE_GROUPED;
    GArray *order = leading_rows(table, is_cut_by_rank ? SIZE_MAX : table->spec.top ?: SIZE_MAX);
    uint32_t *rows = (uint32_t *)order->data;
    size_t kept = 0, place = 0;
    for (size_t i = 0; i < order->len; i++, place++) {
        if (is_cut_by_rank && kept && rank_of(table, rows[i]) != rank_of(table, rows[kept - 1]))
            place = 0;
        if (!table->spec.top || place < table->spec.top)
            rows[kept++] = rows[i];
    }
    return g_array_set_size(order, kept);
}

static bool has_overflowed(const struct table *table, size_t column)
{
    enum column_type type = table->columns[column].type;
    const struct column_values *values = &table->values[column];
    for (size_t row = 0;
         (type == COLUMN_DURATION || type == COLUMN_BYTES) && row < table->row_count; row++)
        if (values->data[row].integer == INT64_MAX &&
            column_values_type(values, row) == CELL_INTEGER)
            return true;
    return false;
}

static void drop_hidden_columns(struct table *table)
{
    size_t shown = 0;
    for (size_t i = 0; i < table->column_count; i++) {
        if (table->columns[i].flags & HIDDEN) {
            table_clear_column(table, i);
            continue;
        }
        table->values[shown] = table->values[i];
        table->columns[shown++] = table->columns[i];
    }
    table->columns[table->column_count = shown] = (struct column){0};
}

static void keep_rows(struct table *table, const GArray *rows)
{
    for (size_t i = 0; i < table->column_count; i++) {
        struct column_values kept =
            column_values_take(&table->values[i], (const uint32_t *)rows->data, rows->len);
        table_clear_column(table, i);
        table->values[i] = kept;
    }
    table->left_out += table->row_count - rows->len;
    table->row_count = rows->len;
}

static bool has_only_zeros(const struct table *table, size_t column)
{
    for (size_t row = 0; row < table->row_count; row++)
        if (cell_number(table_cell(table, row, column)) > 0)
            return false;
    return true;
}

void table_finish(struct table *table, struct table_caveats *caveats)
{
    bool has_statistics = false;
    for (size_t i = 0; i < table->column_count; i++)
        has_statistics |= table->columns[i].fold >= FOLD_COUNT;
    if (has_statistics)
        parallel_for(table->row_count, settle_rows, table, NULL);
    for (size_t i = 0; i < table->column_count; i++)
        if (table->columns[i].fold >= FOLD_COUNT)
            compute_column(table, i, caveats);
    for (size_t i = 0; i < table->column_count; i++)
        if (table->columns[i].fold == FOLD_SHARE || table->columns[i].fold == FOLD_RATIO)
            compute_column(table, i, caveats);
    g_autoptr(GArray) rows = table->spec.order || table->spec.top ? rank_rows(table) : NULL;
    drop_hidden_columns(table);
    if (rows)
        keep_rows(table, rows);
    for (size_t i = 0; i < table->column_count; i++)
        caveats->has_overflowed |=
            !(table->spec.flags & TABLE_VERBATIM) && has_overflowed(table, i);
    for (size_t i = 0; i < table->column_count; i++)
        if (table->columns[i].flags & HIDES_ZEROS && has_only_zeros(table, i))
            table->columns[i].flags |= MACHINES_ONLY;
    keys_deinit(&table->groups);
}
