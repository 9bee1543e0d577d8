#include "table/result.h"

#include <string.h>

struct result *result_create(void)
{
    struct result *result = g_new0(struct result, 1);
    result->tables = g_ptr_array_new_with_free_func((GDestroyNotify)table_destroy);
    result->notes = g_ptr_array_new();
    result->texts = strings_create();
    result->rank = NO_VALUE;
    return result;
}

void result_destroy(struct result *result)
{
    if (!result)
        return;
    g_ptr_array_unref(result->tables);
    g_ptr_array_unref(result->notes);
    strings_destroy(result->texts);
    g_free(result);
}

const char *result_keep(struct result *result, const char *text)
{
    return text ? strings_get(result->texts, strings_add(result->texts, text)) : NULL;
}

struct table *result_add_table(struct result *result, const struct table_spec *spec)
{
    bool has_rank =
        result->rank != NO_VALUE && (result->per_rank || !(spec->flags & TABLE_GROUPED));
    for (const struct column *column = spec->columns; column->name; column++)
        has_rank &= strcmp(column->name, "rank") != 0;
    struct table *table = table_create(result, spec, has_rank);
    g_ptr_array_add(result->tables, table);
    if ((table->is_streaming = result->stream && spec->flags & TABLE_STREAMED))
        result->stream->begin_table(result->stream, table);
    return table;
}

struct table *result_table(const struct result *result, const char *name)
{
    for (size_t i = 0; i < result->tables->len; i++)
        if (strcmp(((struct table *)result->tables->pdata[i])->spec.name, name) == 0)
            return result->tables->pdata[i];
    return NULL;
}

void result_note(struct result *result, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    const char *note = result_keep(result, text);
    if (!g_ptr_array_find(result->notes, note, NULL))
        g_ptr_array_add(result->notes, (void *)note);
}

static void move_rows(struct table *into, struct table *from)
{
    for (size_t row = 0; row < from->row_count; row++) {
        struct cell *cells = table_row(from, row);
        for (size_t i = 0; i < from->column_count; i++)
            if (cells[i].type == CELL_DISTRIBUTION)
                distribution_compact(cells[i].distribution);
        table_insert(into, cells);
    }
    from->row_count = 0;
}

void result_merge(struct result *result, struct result *part)
{
    for (size_t i = 0; i < part->tables->len; i++) {
        struct table *from = part->tables->pdata[i], *into = result_table(result, from->spec.name);
        if (!into) {
            g_ptr_array_add(result->tables, into = table_create(result, &from->spec, false));
            into->has_rank = from->has_rank;
        }
        into->is_streaming |= from->is_streaming;
        if (into->column_count == from->column_count)
            move_rows(into, from);
        else
            result_note(result,
                        "left out a file whose '%s' has other columns than the first file's",
                        from->spec.name);
    }
    for (size_t i = 0; i < part->notes->len; i++)
        result_note(result, "%s", (const char *)part->notes->pdata[i]);
    result->is_captured |= part->is_captured;
}

bool result_finish(struct result *result, GError **error)
{
    for (size_t i = 0; i < result->tables->len; i++)
        table_finish(result->tables->pdata[i]);
    return !result->has_overflowed ||
           fail(error, ERROR_INPUT,
                "a total is beyond the limit of 2^63 (292 years); the file's values are "
                "damaged, or select less with --time");
}

void result_send(const struct result *result, struct sink *sink)
{
    for (size_t i = 0; i < result->tables->len; i++) {
        const struct table *table = result->tables->pdata[i];
        if (table->is_streaming)
            continue;
        sink->begin_table(sink, table);
        for (size_t row = 0; row < table->row_count && sink->add_row(sink, table_row(table, row));)
            row++;
    }
}
