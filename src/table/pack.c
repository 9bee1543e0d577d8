/* Both ends are the same program, so numbers keep their native form. */
#include "table/pack.h"

#include <string.h>

static void put(GByteArray *bytes, const void *data, size_t size)
{
    g_byte_array_append(bytes, data, size);
}

static void put_number(GByteArray *bytes, int64_t number)
{
    put(bytes, &number, sizeof number);
}

static void put_text(GByteArray *bytes, const char *text)
{
    put_number(bytes, text != NULL);
    if (text)
        put(bytes, text, strlen(text) + 1);
}

static void *take(const uint8_t **bytes, void *data, size_t size)
{
    if (size)
        memcpy(data, *bytes, size);
    *bytes += size;
    return data;
}

static int64_t take_number(const uint8_t **bytes)
{
    return *(int64_t *)take(bytes, &(int64_t){0}, sizeof(int64_t));
}

static const char *take_text(const uint8_t **bytes)
{
    if (!take_number(bytes))
        return NULL;
    const char *text = (const char *)*bytes;
    *bytes += strlen(text) + 1;
    return text;
}

static void put_cell(GByteArray *bytes, struct cell cell)
{
    put_number(bytes, cell.type);
    if (cell.type == CELL_TEXT) {
        put_text(bytes, cell.text);
    } else if (cell.type == CELL_DISTRIBUTION) {
        distribution_compact(cell.distribution);
        put(bytes, cell.distribution, sizeof *cell.distribution);
        put(bytes, cell.distribution->bins, cell.distribution->bin_count * sizeof(struct bin));
    } else {
        put_number(bytes, cell.integer);
    }
}

static struct cell take_cell(const uint8_t **bytes)
{
    enum cell_type type = take_number(bytes);
    if (type == CELL_TEXT)
        return text_cell(take_text(bytes));
    if (type != CELL_DISTRIBUTION)
        return (struct cell){type, .integer = take_number(bytes)};
    struct distribution values;
    take(bytes, &values, sizeof values);
    values.bins =
        take(bytes, g_new(struct bin, values.bin_count), values.bin_count * sizeof(struct bin));
    return distribution_cell(&values);
}

static void put_table(GByteArray *bytes, const struct table *table)
{
    const struct table_spec *spec = &table->spec;
    const char *texts[] = {spec->name, spec->title, spec->caption, spec->order};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        put_text(bytes, texts[i]);
    put(bytes, table, sizeof *table);
    for (const struct column *column = table->columns; column->name; column++) {
        put(bytes, column, sizeof *column);
        put_text(bytes, column->name);
        put_text(bytes, column->of);
        put_text(bytes, column->per);
    }
    for (size_t row = 0; row < table->row_count; row++)
        for (size_t i = 0; i < table->column_count; i++)
            put_cell(bytes, table_cell(table, row, i));
}

static struct table *take_table(const uint8_t **bytes, struct result *result)
{
    const char *name = take_text(bytes), *title = take_text(bytes), *caption = take_text(bytes),
               *order = take_text(bytes);
    struct table sent; /* its pointers mean nothing here */
    take(bytes, &sent, sizeof sent);
    g_autofree struct column *columns = g_new0(struct column, sent.column_count + 1);
    for (size_t i = 0; i < sent.column_count; i++) {
        take(bytes, &columns[i], sizeof *columns);
        columns[i].name = take_text(bytes);
        columns[i].of = take_text(bytes);
        columns[i].per = take_text(bytes);
    }
    struct table_spec spec = {name,  title,         caption,        columns, sent.spec.flags,
                              order, sent.spec.top, sent.spec.brief};
    struct table *table = table_create(&spec, result->texts, NO_VALUE);
    table->has_rank = sent.has_rank;
    table->left_out = sent.left_out;
    g_autofree struct cell *cells = g_new0(struct cell, sent.column_count + 1);
    for (size_t row = 0; row < sent.row_count; row++) {
        for (size_t i = 0; i < sent.column_count; i++)
            cells[i] = take_cell(bytes);
        table_insert(table, cells);
    }
    return table;
}

/** Those of the tables, and last the report's, which has no name. */
static void put_statuses(GByteArray *bytes, const struct result *result)
{
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, result->table_statuses);
    for (void *table, *statuses; g_hash_table_iter_next(&iterator, &table, &statuses);) {
        put_text(bytes, table);
        put_number(bytes, GPOINTER_TO_UINT(statuses));
    }
    put_text(bytes, NULL);
    put_number(bytes, result->statuses);
}

static void take_statuses(const uint8_t **bytes, struct result *result)
{
    for (const char *table = ""; table;) {
        table = take_text(bytes);
        result_add_statuses(result, table, take_number(bytes));
    }
}

void result_pack(struct result *result, GByteArray *bytes)
{
    put_number(bytes, result->is_captured);
    put_number(bytes, result->is_of_profiles);
    put_statuses(bytes, result);
    put_number(bytes, result->failure ? result->failure->code : 0);
    put_text(bytes, result->failure ? result->failure->message : NULL);
    put_number(bytes, result->notes->len);
    for (size_t i = 0; i < result->notes->len; i++)
        put_text(bytes, result->notes->pdata[i]);
    put_number(bytes, result->tables->len);
    for (size_t i = 0; i < result->tables->len; i++)
        put_table(bytes, result->tables->pdata[i]);
}

struct result *result_unpack(const uint8_t **bytes)
{
    struct result *result = result_create();
    result->is_captured = take_number(bytes);
    result->is_of_profiles = take_number(bytes);
    take_statuses(bytes, result);
    enum error_code code = take_number(bytes);
    const char *failure = take_text(bytes);
    if (failure)
        error_set(&result->failure, code, "%s", failure);
    for (int64_t notes = take_number(bytes); notes > 0; notes--)
        result_note(result, "%s", take_text(bytes) ?: "");
    for (int64_t tables = take_number(bytes); tables > 0; tables--)
        g_ptr_array_add(result->tables, take_table(bytes, result));
    return result;
}
