#include "import/nsys/tables.h"

#include "import/nsys/model_tables.h"
#include "import/nsys/nsys.h"
#include "model/mpi_ranges.h"
#include "source/copy.h"
#include "source/sqlite/connection.h"

#include <string.h>

struct copying {
    const struct row_selection *rows;
    GHashTable *tables; /* struct source_table to struct copied_table; a .nsys-rep's take turns */
};

struct copied_table {
    int64_t next_row; /* from 1 */
    GArray *dropped;  /* the rows to leave out, ascending */
    int time_column;  /* if it is not a table of spans; or -1 */
};

/** Rows that are not spans, such as those that name a domain, are never dropped. */
static void drop_spans(const struct trace *trace, const struct row_selection *rows,
                       const struct span_source *source, GArray *dropped)
{
    const struct spans *spans = trace_kind(trace, source->kind);
    bool is_repeated = source->kind == KIND_NVTX && trace_kind(trace, KIND_MPI)->repeats_ranges;
    for (size_t row = 0, calls = 0; row < spans->count; row++) {
        bool is_kept = rows->has_span(rows->context, source->kind, row);
        if (is_repeated && is_mpi_range(trace, span_track(trace, spans, row)))
            is_kept |= rows->has_span(rows->context, KIND_MPI, calls++);
        for (size_t part = 0; !is_kept && part < span_part_count(spans, row); part++) {
            int64_t position = span_part(spans, row, part, ATTR_ROW) - source->first_row;
            if (position > 0 && position <= MAX_SPANS)
                g_array_append_val(dropped, position);
        }
    }
    sort_integers((int64_t *)dropped->data, dropped->len);
}

static struct copied_table *copied_table_create(const struct importer *importer,
                                                const struct row_selection *rows,
                                                const struct source_table *table)
{
    struct copied_table *copied = g_new(struct copied_table, 1);
    copied->next_row = 1;
    copied->dropped = g_array_new(FALSE, FALSE, sizeof(int64_t));
    /* These stay whole: what a thread did at the window's start, or what memory was in use, lies
     * before it. */
    bool stays_whole = strcmp(table->name, "SCHED_EVENTS") == 0 ||
                       strcmp(table->name, "DIAGNOSTIC_EVENT") == 0 ||
                       g_str_has_prefix(table->name, "CUDA_GPU_MEMORY_");
    copied->time_column = stays_whole ? -1
                                      : MAX(source_table_column(table, "start"),
                                            source_table_column(table, "timestamp"));
    for (size_t i = 0; i < importer->span_sources->len; i++) {
        const struct span_source *source =
            &g_array_index(importer->span_sources, struct span_source, i);
        if (source->table == table) {
            drop_spans(importer->trace, rows, source, copied->dropped);
            copied->time_column = -1;
        }
    }
    return copied;
}

static void copied_table_destroy(void *pointer)
{
    struct copied_table *copied = pointer;
    g_array_unref(copied->dropped);
    g_free(copied);
}

static void choose_rows(void *context, const struct source_table *table, const struct batch *batch,
                        bool *keep)
{
    struct copying *copying = context;
    struct copied_table *copied = g_hash_table_lookup(copying->tables, table);
    const int64_t *dropped = (int64_t *)copied->dropped->data;
    for (size_t i = count_below(dropped, copied->dropped->len, copied->next_row);
         i < copied->dropped->len && dropped[i] < copied->next_row + (int64_t)batch->count; i++)
        keep[dropped[i] - copied->next_row] = false;
    copied->next_row += (int64_t)batch->count;
    for (size_t row = 0; copied->time_column >= 0 && row < batch->count; row++) {
        const struct batch_column *times = &batch->columns[copied->time_column];
        if (times->type[row] == VALUE_INTEGER &&
            !copying->rows->has_moment(copying->rows->context, times->value[row].integer))
            keep[row] = false;
    }
}

static bool copy_source(struct trace *trace, const struct copy_selection *selection,
                        sqlite3 *database, GError **error)
{
    struct importer *importer = nsys_importer_of(trace);
    if (!importer)
        return fail(error, ERROR_INPUT,
                    "%s: a Nsight Compute report has no export tables; use `nspan pm` with -f csv",
                    trace->path);
    if (!trace_check(trace, error))
        return false;
    bool ok = source_copy(importer->source, database, selection, error);
    if (!ok && error && (*error)->code == ERROR_INPUT)
        g_prefix_error(error, "%s: ", trace->path);
    return ok;
}

bool trace_is_export(const struct trace *trace)
{
    return nsys_importer_of(trace) && nsys_importer_of(trace)->is_export;
}

sqlite3 *trace_connect(const struct trace *trace, GError **error)
{
    sqlite3 *database = connection_open_input(nsys_importer_of(trace)->input, error);
    if (!database)
        g_prefix_error(error, "%s: ", trace->path);
    return database;
}

bool trace_has_tables(const struct trace *trace)
{
    return !trace->profile;
}

bool trace_write_tables(struct trace *trace, const struct row_selection *rows, sqlite3 *database,
                        GError **error)
{
    struct importer *importer = nsys_importer_of(trace);
    if (!importer && trace_has_tables(trace))
        return write_model_tables(trace, rows, NULL, database, error);
    if (!rows || !importer)
        return copy_source(trace, NULL, database, error);

    g_autoptr(GHashTable) tables = g_hash_table_new_full(NULL, NULL, NULL, copied_table_destroy);
    struct copying copying = {rows, tables};
    const GPtrArray *all = importer->source->tables;
    for (size_t i = 0; i < all->len; i++)
        g_hash_table_insert(tables, all->pdata[i],
                            copied_table_create(importer, rows, all->pdata[i]));
    return copy_source(trace, &(struct copy_selection){choose_rows, &copying}, database, error);
}

static bool is_named(void *script, const struct source_table *table)
{
    g_autofree char *name = g_ascii_strup(table->name, -1);
    return strstr(script, name);
}

bool trace_write_named_tables(struct trace *trace, const char *script, sqlite3 *database,
                              GError **error)
{
    g_autofree char *capitals = g_ascii_strup(script, -1);
    if (!nsys_importer_of(trace))
        return write_model_tables(trace, NULL, capitals, database, error);
    return copy_source(trace,
                       &(struct copy_selection){.wants_table = is_named, .context = capitals},
                       database, error);
}
