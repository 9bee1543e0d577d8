#include "import/nsys/span_arguments.h"

#include "import/nsys/values.h"

#include <inttypes.h>
#include <string.h>

struct keyed_argument {
    int64_t key;
    size_t column;
    struct argument argument;
};

void argument_reader_deinit(struct argument_reader *reader)
{
    for (size_t worker = 0; worker < MAX_WORKERS; worker++)
        g_clear_pointer(&reader->found[worker], g_array_unref);
}

static void add_column(struct argument_reader *reader, struct strings *strings, struct scan *scan,
                       struct argument_column column)
{
    int slot = scan->column_count < MAX_SCAN_COLUMNS ? scan_add_column(scan, column.column) : -1;
    if (slot < 0 || reader->count == MAX_SCAN_COLUMNS)
        return;
    reader->columns[reader->count].slot = slot;
    reader->columns[reader->count].name = strings_add(strings, column.name);
    reader->columns[reader->count++].form = column.form;
}

static bool makes_the_span(const char *column)
{
    return g_regex_match_simple(
        "^(start|end|(name|text)(Id)?|global[PT]id|(device|context|stream)Id)$", column,
        G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

void argument_reader_plan(struct argument_reader *reader, struct importer *importer,
                          const struct span_table *description, struct scan *scan)
{
    struct strings *strings = importer->trace->strings;
    for (const struct argument_column *column = description->arguments; column && column->column;
         column++)
        add_column(reader, strings, scan, *column);
    for (size_t i = 0; description == &unknown_span_table && i < scan->table->column_count; i++) {
        const char *name = scan->table->columns[i];
        if (!makes_the_span(name))
            add_column(reader, strings, scan, (struct argument_column){name, name});
    }
}

/** False if the row has no value that can be shown. */
static bool read_value(const struct importer *importer, const struct batch_column *column,
                       size_t row, int form, struct argument *argument)
{
    union value value = column->value[row];
    argument->type = ARGUMENT_TEXT;
    if (column->type[row] == VALUE_NULL || column->type[row] == VALUE_BLOB)
        return false;
    if (column->type[row] == VALUE_TEXT || form == AS_STRING_ID)
        return (argument->text = cell_string(importer, column, row, false)) != NO_STRING;
    if (column->type[row] == VALUE_REAL) {
        argument->type = ARGUMENT_REAL;
        argument->real = value.real;
    } else if (form == AS_UNSIGNED && value.integer < 0) {
        g_autofree char *digits = g_strdup_printf("%" PRIu64, (uint64_t)value.integer);
        argument->text = strings_add(importer->trace->strings, digits);
    } else {
        argument->type = ARGUMENT_INTEGER;
        argument->integer = value.integer;
    }
    return true;
}

void argument_reader_consume(struct argument_reader *reader, const struct importer *importer,
                             unsigned worker, struct batch *batch, const uint32_t *rows,
                             size_t count, int64_t *keys)
{
    if (!reader->found[worker])
        reader->found[worker] = g_array_new(FALSE, FALSE, sizeof(struct keyed_argument));
    for (size_t i = 0; i < count; i++)
        keys[i] = (int64_t)(batch->sequence << 32 | i);
    for (size_t c = 0; c < reader->count; c++) {
        struct batch_column *column = &batch->columns[reader->columns[c].slot];
        for (size_t i = 0; i < count; i++) {
            struct keyed_argument found = {keys[i], c, {.name = reader->columns[c].name}};
            if (read_value(importer, column, rows[i], reader->columns[c].form, &found.argument))
                g_array_append_val(reader->found[worker], found);
        }
    }
}

static int compare_keys(const void *first, const void *second)
{
    const struct keyed_argument *a = first, *b = second;
    return compare_integers(a->key, b->key)
               ?: compare_integers((int64_t)a->column, (int64_t)b->column);
}

void argument_reader_finish(struct argument_reader *reader, struct trace *trace, size_t kind,
                            const int64_t *keys, size_t count, size_t first_row)
{
    g_autoptr(GArray) all = g_array_new(FALSE, FALSE, sizeof(struct keyed_argument));
    for (size_t worker = 0; worker < MAX_WORKERS; worker++)
        if (reader->found[worker])
            g_array_append_vals(all, reader->found[worker]->data, reader->found[worker]->len);
    g_array_sort(all, compare_keys);
    for (size_t i = 0; i < all->len; i++) {
        struct keyed_argument *found = &g_array_index(all, struct keyed_argument, i);
        found->argument.row = first_row + count_below(keys, count, found->key);
        build_argument(trace, kind, found->argument);
    }
}
