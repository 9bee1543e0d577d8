#include "source/source.h"

#include <string.h>

void batch_reserve(struct batch *batch, size_t columns, size_t rows)
{
    if (batch->capacity && rows <= batch->capacity && columns <= batch->column_count)
        return;
    size_t capacity = MAX(rows + rows / 4 + 1, batch->capacity);
    columns = MAX(columns, batch->column_count);
    batch_deinit(batch);
    for (size_t i = 0; i < columns; i++)
        batch->columns[i] = (struct batch_column){
            g_new(uint8_t, capacity), g_new(union value, capacity), g_new0(uint32_t, capacity)};
    batch->capacity = capacity;
    batch->column_count = columns;
}

void batch_set_null(struct batch *batch, size_t column)
{
    memset(batch->columns[column].type, VALUE_NULL, batch->count);
    memset(batch->columns[column].value, 0, batch->count * sizeof(union value));
}

void batch_deinit(struct batch *batch)
{
    for (size_t i = 0; i < batch->column_count; i++) {
        g_free(batch->columns[i].type);
        g_free(batch->columns[i].value);
        g_free(batch->columns[i].size);
    }
    batch->capacity = batch->column_count = 0;
}

static void table_destroy(void *pointer)
{
    struct source_table *table = pointer;
    for (size_t i = 0; i < table->column_count; i++) {
        g_free(table->columns[i]);
        g_free(table->types[i]);
    }
    g_free(table->columns);
    g_free(table->types);
    g_free(table->name);
    g_free(table);
}

int source_table_column(const struct source_table *table, const char *name)
{
    for (size_t i = 0; i < table->column_count; i++)
        if (g_ascii_strcasecmp(table->columns[i], name) == 0)
            return (int)i;
    return -1;
}

void source_init(struct source *source, const struct source_methods *methods,
                 const struct input *input)
{
    source->methods = methods;
    source->input = input;
    source->tables = g_ptr_array_new_with_free_func(table_destroy);
}

void source_destroy(struct source *source)
{
    if (!source)
        return;
    source->methods->deinit(source);
    g_ptr_array_unref(source->tables);
    g_free(source);
}

struct source_table *source_add_table(struct source *source, const char *name)
{
    struct source_table *table = g_new0(struct source_table, 1);
    table->name = g_strdup(name);
    g_ptr_array_add(source->tables, table);
    return table;
}

void source_table_add_column(struct source_table *table, const char *name, const char *type)
{
    size_t index = table->column_count++;
    table->columns = g_renew(char *, table->columns, table->column_count);
    table->types = g_renew(char *, table->types, table->column_count);
    table->columns[index] = g_strdup(name);
    table->types[index] = g_strdup(type);
}

const struct source_table *source_find_table(const struct source *source, const char *name)
{
    for (size_t i = 0; i < source->tables->len; i++) {
        const struct source_table *table = source->tables->pdata[i];
        if (g_ascii_strcasecmp(table->name, name) == 0)
            return table;
    }
    return NULL;
}

bool source_scan(struct source *source, struct scan *const *scans, size_t count, GError **error)
{
    return count == 0 || source->methods->scan(source, scans, count, error);
}
