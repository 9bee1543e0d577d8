#include "table/result.h"

#include "table/finish.h"

#include <string.h>

struct result *result_create(void)
{
    struct result *result = g_new0(struct result, 1);
    result->tables = g_ptr_array_new_with_free_func((GDestroyNotify)table_destroy);
    result->notes = g_ptr_array_new();
    result->texts = strings_create();
    result->rank = NO_VALUE;
    result->table_statuses = g_hash_table_new(g_str_hash, g_str_equal);
    return result;
}

void result_destroy(struct result *result)
{
    if (!result)
        return;
    g_ptr_array_unref(result->tables);
    g_ptr_array_unref(result->notes);
    g_hash_table_unref(result->table_statuses);
    strings_destroy(result->texts);
    g_clear_error(&result->failure);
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
    struct table *table = table_create(spec, result->texts, has_rank ? result->rank : NO_VALUE);
    table->columns[0].flags |= has_rank && result->is_of_profiles ? FILE_NUMBER : 0;
    g_ptr_array_add(result->tables, table);
    if (result->stream && spec->flags & TABLE_STREAMED) {
        table->is_streaming = true;
        table->stream = result->stream;
        table->stream->begin_table(table->stream, table);
    }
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

const char *status_name(enum status status)
{
    return (const char *[]){"captured", "not_decoded", "not_captured", "failed"}[status];
}

enum status status_of(const GError *cause)
{
    return !cause                              ? STATUS_CAPTURED
           : cause->code == ERROR_UNDECODED    ? STATUS_NOT_DECODED
           : cause->code == ERROR_NOT_CAPTURED ? STATUS_NOT_CAPTURED
                                               : STATUS_FAILED;
}

static unsigned table_statuses(const struct result *result, const char *table)
{
    return GPOINTER_TO_UINT(g_hash_table_lookup(result->table_statuses, table));
}

void result_add_statuses(struct result *result, const char *table, unsigned statuses)
{
    if (table)
        g_hash_table_insert(result->table_statuses, (void *)result_keep(result, table),
                            GUINT_TO_POINTER(table_statuses(result, table) | statuses));
    else
        result->statuses |= statuses;
}

void result_merge_statuses(struct result *result, const struct result *part)
{
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, part->table_statuses);
    for (void *table, *statuses; g_hash_table_iter_next(&iterator, &table, &statuses);)
        result_add_statuses(result, table, GPOINTER_TO_UINT(statuses));
    result->statuses |= part->statuses;
}

struct standing result_standing(const struct result *result, const char *table)
{
    if (result->failure)
        return (struct standing){status_of(result->failure)};
    const unsigned captured = 1U << STATUS_CAPTURED, whole = result->statuses ?: captured;
    /* A file that had nothing for the report had nothing for any of its tables. */
    unsigned all = ((table ? table_statuses(result, table) : 0) ?: whole) | (whole & ~captured);
    return (struct standing){__builtin_ctz(all), all & captured && all != captured};
}

static void move_rows(struct table *into, struct table *from)
{
    g_autofree struct cell *cells = g_new(struct cell, from->column_count + 1);
    for (size_t row = 0; row < from->row_count; row++) {
        table_read_row(from, row, cells);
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
            g_ptr_array_add(result->tables,
                            into = table_create(&from->spec, result->texts, NO_VALUE));
            into->has_rank = from->has_rank;
        }
        into->spec.flags &= from->spec.flags | ~TABLE_MINOR;
        into->is_streaming |= from->is_streaming;
        into->left_out += from->left_out;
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
    result->is_of_profiles |= part->is_of_profiles;
    result_merge_statuses(result, part);
}

bool result_finish(struct result *result, GError **error)
{
    struct table_caveats caveats = {0};
    for (size_t i = 0; i < result->tables->len; i++)
        table_finish(result->tables->pdata[i], &caveats);
    if (caveats.has_rounded_median)
        result_note(result,
                    "merged medians over more than %d distinct values are within 0.05%% of the "
                    "exact ones; all other numbers are exact",
                    MAX_EXACT_VALUES);
    return !caveats.has_overflowed ||
           fail(error, ERROR_INPUT,
                "a total is beyond the limit of 2^63 (292 years); the file's values are "
                "damaged, or select less with --time");
}

struct table *result_table_at(const struct result *result, size_t index)
{
    for (unsigned later = 0; later <= TABLE_LATER; later += TABLE_LATER)
        for (size_t i = 0; i < result->tables->len; i++) {
            struct table *table = result->tables->pdata[i];
            if ((table->spec.flags & TABLE_LATER) == later && index-- == 0)
                return table;
        }
    return NULL;
}

void result_send(const struct result *result, bool is_for_people, struct sink *sink)
{
    for (size_t i = 0; i < result->tables->len; i++) {
        const struct table *table =
            is_for_people ? result->tables->pdata[i] : result_table_at(result, i);
        if (!table->is_streaming)
            table_send(table, sink);
    }
}
