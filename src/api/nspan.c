/* The public types are the internal ones under names that reveal nothing. */
#include "nspan.h"

#include "engine/engine.h"
#include "reports/parse.h"

#include <string.h>

struct nspan_trace {
    struct job *job;
    struct selector *selector;
};

static void pass_on(const GError *cause, char **error)
{
    if (cause && error)
        *error = g_strdup(cause->message);
}

const char *nspan_version(void)
{
    return NSPAN_VERSION;
}

void nspan_free(char *error)
{
    g_free(error);
}

struct nspan_trace *nspan_open(const char *path, char **error)
{
    g_autoptr(GError) cause = NULL;
    owned(job) job = job_create_single(path);
    owned(selector) selector = selector_create();
    if (!engine_open(job, selector, &cause)) {
        pass_on(cause, error);
        return NULL;
    }
    struct nspan_trace *handle = g_new(struct nspan_trace, 1);
    *handle = (struct nspan_trace){g_steal_pointer(&job), g_steal_pointer(&selector)};
    return handle;
}

void nspan_close(struct nspan_trace *trace)
{
    if (!trace)
        return;
    selector_destroy(trace->selector);
    job_destroy(trace->job);
    g_free(trace);
}

bool nspan_select(struct nspan_trace *trace, const char *flag, const char *value, char **error)
{
    g_autoptr(GError) cause = NULL;
    /* On a copy, so that a list which fails halfway changes nothing. */
    g_autoptr(GPtrArray) words = g_ptr_array_new();
    g_ptr_array_extend(words, trace->selector->words, NULL, NULL);
    g_ptr_array_add(words, NULL);
    owned(selector) selector = selector_from_words((const char *const *)words->pdata, &cause);
    if (!selector || !selector_set(selector, flag, value, &cause)) {
        pass_on(cause, error);
        return false;
    }
    selector_destroy(trace->selector);
    trace->selector = g_steal_pointer(&selector);
    return true;
}

void nspan_select_all(struct nspan_trace *trace)
{
    selector_destroy(trace->selector);
    trace->selector = selector_create();
}

struct nspan_result *nspan_run(struct nspan_trace *trace, const char *report, char **error)
{
    g_autoptr(GError) cause = NULL;
    owned(query) query = query_parse(report, NULL, &cause);
    struct result *result =
        query ? engine_answer(trace->job, trace->selector, query, &cause) : NULL;
    pass_on(cause, error);
    return (struct nspan_result *)result;
}

void nspan_result_free(struct nspan_result *result)
{
    result_destroy((struct result *)result);
}

bool nspan_result_is_captured(const struct nspan_result *result)
{
    return ((const struct result *)result)->is_captured;
}

const char *nspan_result_status(const struct nspan_result *result, const char *table)
{
    return status_name(result_standing((const struct result *)result, table).status);
}

const char *nspan_result_note(const struct nspan_result *result, size_t index)
{
    const GPtrArray *notes = ((const struct result *)result)->notes;
    return index < notes->len ? notes->pdata[index] : NULL;
}

const struct nspan_table *nspan_result_table(const struct nspan_result *result, size_t index)
{
    return (const struct nspan_table *)result_table_at((const struct result *)result, index);
}

static const struct table *inner(const struct nspan_table *table)
{
    return (const struct table *)table;
}

const char *nspan_table_name(const struct nspan_table *table)
{
    return inner(table)->spec.name;
}

size_t nspan_table_rows(const struct nspan_table *table)
{
    return inner(table)->row_count;
}

size_t nspan_table_columns(const struct nspan_table *table)
{
    return inner(table)->column_count;
}

const char *nspan_column_name(const struct nspan_table *table, size_t column)
{
    return column < inner(table)->column_count ? inner(table)->columns[column].name : NULL;
}

size_t nspan_column_find(const struct nspan_table *table, const char *name)
{
    for (size_t column = 0; column < inner(table)->column_count; column++)
        if (strcmp(inner(table)->columns[column].name, name) == 0)
            return column;
    return SIZE_MAX;
}

static struct cell cell_at(const struct nspan_table *table, size_t row, size_t column)
{
    return row < inner(table)->row_count && column < inner(table)->column_count
               ? table_cell(inner(table), row, column)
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
