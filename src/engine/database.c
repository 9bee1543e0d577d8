#include "engine/database.h"

#include "import/nsys/tables.h"
#include "select/selected.h"

static bool copy_database(const struct trace *trace, sqlite3 *copy, GError **error)
{
    g_autoptr(sqlite3) original = trace_connect(trace, error);
    sqlite3_backup *backup = original ? sqlite3_backup_init(copy, "main", original, "main") : NULL;
    if (backup)
        sqlite3_backup_step(backup, -1);
    if (backup && sqlite3_backup_finish(backup) == SQLITE_OK)
        return true;
    return fail(error, ERROR_INPUT,
                "%s: cannot make a scratch copy: %s; SQLITE_TMPDIR says where it goes", trace->path,
                sqlite3_errmsg(copy));
}

static sqlite3 *open_or_copy(struct trace *trace, const char *script, bool must_be_copy,
                             GError **error)
{
    if (trace_is_export(trace) && !must_be_copy)
        return trace_connect(trace, error);
    /* An empty name is a temporary file that SQLite unlinks at once. */
    g_autoptr(sqlite3) database = NULL;
    sqlite3_open_v2("", &database, OPEN_FOR_COPY, NULL);
    if (trace_has_tables(trace) &&
        !(trace_is_export(trace) ? copy_database(trace, database, error)
                                 : trace_write_named_tables(trace, script, database, error)))
        return NULL;
    connection_defend(database);
    return g_steal_pointer(&database);
}

static int is_cancelled(void *progress)
{
    return ((struct progress *)progress)->is_cancelled;
}

sqlite3 *database_open(struct trace *trace, const char *script, bool must_be_copy, GError **error)
{
    enum { STEPS_BETWEEN_LOOKS = 10000 };
    sqlite3 *database = open_or_copy(trace, script, must_be_copy, error);
    if (database && trace->progress)
        sqlite3_progress_handler(database, STEPS_BETWEEN_LOOKS, is_cancelled, trace->progress);
    return database;
}

static bool leaves_rows_out(const struct selector *selector)
{
    return selector_has_window(selector) || selector_limits_spans(selector);
}

void need_database(struct needs *needs)
{

    if (!leaves_rows_out(needs->selector))
        return;
    need_selected(needs, ALL_KIND_BITS, SELECT_LENIENT, 0);
    need_whole(needs, ALL_KIND_BITS, BIT(ATTR_ROW));
}

static bool has_span(void *selection, size_t kind, size_t row)
{
    return selected_has(select_spans(selection, kind, SELECT_LENIENT), row);
}

static bool has_moment(void *selection, int64_t time)
{
    return selection_has_moment(selection, time);
}

bool database_write(struct selection *selection, const char *path, const char *name, GError **error)
{
    /* The file only gets its name once it is whole, so it needs no journal. */
    g_autoptr(sqlite3) database = NULL;
    g_autofree char *absolute = g_canonicalize_filename(path, NULL);
    if (sqlite3_open_v2(absolute, &database, OPEN_FOR_COPY, NULL) != SQLITE_OK ||
        sqlite3_exec(database, "PRAGMA journal_mode=OFF; PRAGMA synchronous=OFF", NULL, NULL,
                     NULL) != SQLITE_OK)
        return fail(error, ERROR_OUTPUT, "cannot write %s: %s", name, sqlite3_errmsg(database));
    struct row_selection rows = {has_span, has_moment, selection};
    return trace_write_tables(selection->trace, leaves_rows_out(selection->selector) ? &rows : NULL,
                              database, error);
}
