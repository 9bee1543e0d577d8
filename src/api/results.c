/* Reading results, their tables and their cells. */
#include "api/results.h"

#include "api/errors.h"
#include "base/text.h"
#include "output/render.h"
#include "table/arrow.h"
#include "table/meaning.h"

#include <string.h>

struct nspan_table {
    const struct table *table;
    GBytes *owner; /* its result's */
};

struct nspan_result {
    const struct result *result;
    GBytes *owner; /* frees that once no Arrow array uses it either */
    bool is_one_table;
    struct nspan_table tables[];
};

struct nspan_result *publish_result(struct result *result, bool has_several_tables)
{
    size_t count = result->tables->len;
    struct nspan_result *published =
        g_malloc(sizeof *published + count * sizeof *published->tables);
    published->result = result;
    published->owner =
        g_bytes_new_with_free_func(result, sizeof *result, (GDestroyNotify)result_destroy, result);
    published->is_one_table = !has_several_tables && count == 1;
    for (size_t i = 0; i < count; i++)
        published->tables[i] = (struct nspan_table){result_table_at(result, i), published->owner};
    return published;
}

void nspan_result_free(struct nspan_result *result)
{
    if (result)
        g_bytes_unref(result->owner);
    g_free(result);
}

bool nspan_result_is_one_table(const struct nspan_result *result)
{
    return result && result->is_one_table;
}

bool nspan_result_is_captured(const struct nspan_result *result)
{
    return result && result->result->is_captured;
}

const char *nspan_result_status(const struct nspan_result *result, const char *table)
{
    return result ? status_name(result_standing(result->result, table).status) : NULL;
}

bool nspan_result_is_partial(const struct nspan_result *result, const char *table)
{
    return result && result_standing(result->result, table).is_partial;
}

const char *nspan_result_note(const struct nspan_result *result, size_t index)
{
    return result && index < result->result->notes->len ? result->result->notes->pdata[index]
                                                        : NULL;
}

const struct nspan_table *nspan_result_table(const struct nspan_result *result, size_t index)
{
    return result && index < result->result->tables->len ? &result->tables[index] : NULL;
}

const char *nspan_table_name(const struct nspan_table *table)
{
    return table ? table->table->spec.name : NULL;
}

size_t nspan_table_rows(const struct nspan_table *table)
{
    return table ? table->table->row_count : 0;
}

size_t nspan_table_columns(const struct nspan_table *table)
{
    return table ? table->table->column_count : 0;
}

bool nspan_table_arrow(const struct nspan_table *table, struct ArrowArrayStream *stream,
                       char **error)
{
    if (!IS_GIVEN(table) || !IS_GIVEN(stream))
        return false;
    table_to_arrow(table->table, table->owner, stream);
    return true;
}

static const struct column *column_at(const struct nspan_table *table, size_t column)
{
    return column < nspan_table_columns(table) ? &table->table->columns[column] : NULL;
}

const char *nspan_column_name(const struct nspan_table *table, size_t column)
{
    return column_at(table, column) ? column_at(table, column)->name : NULL;
}

const char *nspan_column_type(const struct nspan_table *table, size_t column)
{
    return column_at(table, column) ? column_type_name(column_at(table, column)->type) : NULL;
}

const char *nspan_column_unit(const struct nspan_table *table, size_t column)
{
    return column_at(table, column) ? column_unit(column_at(table, column)->type) : NULL;
}

size_t nspan_column_find(const struct nspan_table *table, const char *name)
{
    for (size_t column = 0; name && column < nspan_table_columns(table); column++)
        if (strcmp(column_at(table, column)->name, name) == 0)
            return column;
    return SIZE_MAX;
}

static struct cell cell_at(const struct nspan_table *table, size_t row, size_t column)
{
    return row < nspan_table_rows(table) && column_at(table, column)
               ? table_cell(table->table, row, column)
               : NULL_CELL;
}

enum nspan_type nspan_cell_type(const struct nspan_table *table, size_t row, size_t column)
{
    static const enum nspan_type types[] = {[CELL_INTEGER] = NSPAN_INTEGER,
                                            [CELL_REAL] = NSPAN_REAL,
                                            [CELL_TEXT] = NSPAN_TEXT,
                                            [CELL_DISTRIBUTION] = NSPAN_NULL};
    return types[cell_at(table, row, column).type];
}

int64_t nspan_cell_integer(const struct nspan_table *table, size_t row, size_t column)
{
    struct cell cell = cell_at(table, row, column);
    return cell.type == CELL_INTEGER ? cell.integer : 0;
}

double nspan_cell_real(const struct nspan_table *table, size_t row, size_t column)
{
    return cell_number(cell_at(table, row, column));
}

const char *nspan_cell_text(const struct nspan_table *table, size_t row, size_t column)
{
    struct cell cell = cell_at(table, row, column);
    return cell.type == CELL_TEXT ? cell.text : NULL;
}

char *nspan_cell_label(const struct nspan_table *table, size_t row, size_t column)
{
    static const struct format for_people = {FORMAT_COLUMN};
    struct cell cell = cell_at(table, row, column);
    if (cell.type == CELL_NULL)
        return NULL;
    GString *label = g_string_new(NULL);
    struct style style = style_of(&for_people, table->table, true);
    if (cell.type == CELL_TEXT)
        append_printable(label, cell.text, "");
    else
        render_number(label, &style, column_at(table, column), cell);
    return g_string_free(label, FALSE);
}
