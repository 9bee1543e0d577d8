#include "import/subset.h"

#include "import/importer.h"
#include "source/copy.h"

#include <string.h>

struct chooser {
    const struct subset *subset;
    GHashTable *tables; /* struct source_table to struct table_choice; a report's take turns */
};

struct table_choice {
    int64_t next_row; /* from 1 */
    GArray *dropped;  /* the rows to leave out, ascending */
    int time_column;  /* if it is not a table of spans; or -1 */
};

/** Rows that are not spans, such as those that name a domain, are never dropped. */
static void drop_spans(const struct trace *trace, const struct subset *subset,
                       const struct span_source *source, GArray *dropped)
{
    const struct spans *spans = trace_kind(trace, source->kind);
    for (size_t row = 0; row < spans->count; row++) {
        int64_t position = spans->attribute[ATTR_ROW][row] - source->first_row;
        if (position > 0 && position <= MAX_SPANS &&
            !subset->has_span(subset->context, source->kind, row))
            g_array_append_val(dropped, position);
    }
    sort_integers((int64_t *)dropped->data, dropped->len);
}

static struct table_choice *table_choice_create(const struct importer *importer,
                                                const struct subset *subset,
                                                const struct source_table *table)
{
    struct table_choice *choice = g_new(struct table_choice, 1);
    choice->next_row = 1;
    choice->dropped = g_array_new(FALSE, FALSE, sizeof(int64_t));
    /* Scheduling and diagnostics stay whole: a thread's state at the window's start lies before it.
     */
    bool stays_whole =
        strcmp(table->name, "SCHED_EVENTS") == 0 || strcmp(table->name, "DIAGNOSTIC_EVENT") == 0;
    choice->time_column = stays_whole ? -1
                                      : MAX(source_table_column(table, "start"),
                                            source_table_column(table, "timestamp"));
    for (size_t i = 0; i < importer->span_sources->len; i++) {
        const struct span_source *source =
            &g_array_index(importer->span_sources, struct span_source, i);
        if (source->table == table) {
            drop_spans(importer->trace, subset, source, choice->dropped);
            choice->time_column = -1;
        }
    }
    return choice;
}

static void table_choice_destroy(void *pointer)
{
    struct table_choice *choice = pointer;
    g_array_unref(choice->dropped);
    g_free(choice);
}

static void choose_rows(void *context, const struct source_table *table, const struct batch *batch,
                        bool *keep)
{
    struct chooser *chooser = context;
    struct table_choice *choice = g_hash_table_lookup(chooser->tables, table);
    const int64_t *dropped = (int64_t *)choice->dropped->data;
    for (size_t i = count_below(dropped, choice->dropped->len, choice->next_row);
         i < choice->dropped->len && dropped[i] < choice->next_row + (int64_t)batch->count; i++)
        keep[dropped[i] - choice->next_row] = false;
    choice->next_row += (int64_t)batch->count;
    for (size_t row = 0; choice->time_column >= 0 && row < batch->count; row++) {
        const struct batch_column *times = &batch->columns[choice->time_column];
        if (times->type[row] == VALUE_INTEGER &&
            !chooser->subset->has_moment(chooser->subset->context, times->value[row].integer))
            keep[row] = false;
    }
}

static bool copy_source(struct trace *trace, const struct copy_filter *filter, sqlite3 *database,
                        GError **error)
{
    struct importer *importer = importer_of(trace);
    if (!importer)
        return fail(error, ERROR_INPUT,
                    "%s: a Nsight Compute report has no export tables; use `nspan pm` with -f csv",
                    trace->path);
    if (!trace_check(trace, error))
        return false;
    bool ok = source_copy(importer->source, database, filter, error);
    if (!ok && error && (*error)->code == ERROR_INPUT)
        g_prefix_error(error, "%s: ", trace->path);
    return ok;
}

bool trace_write_tables(struct trace *trace, const struct subset *subset, sqlite3 *database,
                        GError **error)
{
    struct importer *importer = importer_of(trace);
    if (!subset || !importer)
        return copy_source(trace, NULL, database, error);
    for (size_t kind = 0; kind < trace->kinds->len; kind++)
        trace_want(trace, kind, BIT(ATTR_ROW));
    trace_capture(trace);
    g_autoptr(GHashTable) tables = g_hash_table_new_full(NULL, NULL, NULL, table_choice_destroy);
    struct chooser chooser = {subset, tables};
    const GPtrArray *all = importer->source->tables;
    for (size_t i = 0; i < all->len; i++)
        g_hash_table_insert(tables, all->pdata[i],
                            table_choice_create(importer, subset, all->pdata[i]));
    return copy_source(trace, &(struct copy_filter){choose_rows, &chooser}, database, error);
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
    return copy_source(trace, &(struct copy_filter){.wants_table = is_named, .context = capitals},
                       database, error);
}
