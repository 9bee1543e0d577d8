#include "import/subset.h"

#include "import/importer.h"
#include "source/copy.h"

#include <string.h>

struct chooser {
    struct importer *importer;
    const struct subset *subset;
    const struct source_table *table;
    int64_t next_row; /* of that table, from 1 */
    GArray *dropped;  /* its rows to leave out, ascending */
    int time_column;  /* if it is not a table of spans; or -1 */
};

/** Rows that are not spans, such as those that name a domain, are never dropped. */
static void drop_spans(struct chooser *chooser, const struct span_source *source)
{
    const struct spans *spans = trace_kind(chooser->importer->trace, source->kind);
    for (size_t row = 0; row < spans->count; row++) {
        int64_t position = spans->attribute[ATTR_ROW][row] - source->first_row;
        if (position > 0 && position <= MAX_SPANS &&
            !chooser->subset->has_span(chooser->subset->context, source->kind, row))
            g_array_append_val(chooser->dropped, position);
    }
    sort_integers((int64_t *)chooser->dropped->data, chooser->dropped->len);
}

static void begin_table(struct chooser *chooser, const struct source_table *table)
{
    chooser->table = table;
    chooser->next_row = 1;
    g_array_set_size(chooser->dropped, 0);
    /* Scheduling and diagnostics stay whole: a thread's state at the window's start lies before it.
     */
    bool stays_whole =
        strcmp(table->name, "SCHED_EVENTS") == 0 || strcmp(table->name, "DIAGNOSTIC_EVENT") == 0;
    chooser->time_column = stays_whole ? -1
                                       : MAX(source_table_column(table, "start"),
                                             source_table_column(table, "timestamp"));
    for (size_t i = 0; i < chooser->importer->span_sources->len; i++) {
        const struct span_source *source =
            &g_array_index(chooser->importer->span_sources, struct span_source, i);
        if (source->table == table) {
            drop_spans(chooser, source);
            chooser->time_column = -1;
        }
    }
}

static void choose_rows(void *context, const struct source_table *table, const struct batch *batch,
                        bool *keep)
{
    struct chooser *chooser = context;
    if (table != chooser->table)
        begin_table(chooser, table);
    const int64_t *dropped = (int64_t *)chooser->dropped->data;
    for (size_t i = count_below(dropped, chooser->dropped->len, chooser->next_row);
         i < chooser->dropped->len && dropped[i] < chooser->next_row + (int64_t)batch->count; i++)
        keep[dropped[i] - chooser->next_row] = false;
    chooser->next_row += (int64_t)batch->count;
    for (size_t row = 0; chooser->time_column >= 0 && row < batch->count; row++) {
        const struct batch_column *times = &batch->columns[chooser->time_column];
        if (times->type[row] == VALUE_INTEGER &&
            !chooser->subset->has_moment(chooser->subset->context, times->value[row].integer))
            keep[row] = false;
    }
}

bool trace_write_tables(struct trace *trace, const struct subset *subset, sqlite3 *database,
                        GError **error)
{
    struct importer *importer = importer_of(trace);
    if (!importer)
        return fail(error, ERROR_INPUT,
                    "%s: a Nsight Compute report has no export tables; use `nspan pm` with -f csv",
                    trace->path);
    for (size_t kind = 0; subset && kind < trace->kinds->len; kind++)
        trace_want(trace, kind, BIT(ATTR_ROW));
    if (subset)
        trace_capture(trace);
    g_autoptr(GArray) dropped = g_array_new(FALSE, FALSE, sizeof(int64_t));
    struct chooser chooser = {importer, subset, .dropped = dropped};
    struct copy_filter filter = {choose_rows, &chooser};
    if (!trace_check(trace, error))
        return false;
    bool ok = source_copy(importer->source, database, subset ? &filter : NULL, error);
    if (!ok && error && (*error)->code == ERROR_INPUT)
        g_prefix_error(error, "%s: ", trace->path);
    return ok;
}
