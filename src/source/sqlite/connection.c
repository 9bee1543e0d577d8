#include "source/sqlite/connection.h"

#include "base/memory.h"
#include "source/sqlite/input_vfs.h"

#include <stdlib.h>
#include <sys/stat.h>

enum { BATCH_ROWS = 2048 };

/* A view can recurse without end; a real one yields a row long before this many steps. */
enum { MAX_STEPS_PER_ROW = 200 * 1000 * 1000, STEPS_PER_CHECK = 1000 * 1000 };
enum { MAX_VIEW_ROWS_PER_PAGE = 10000 };

static bool has_side_file(const char *path)
{
    /* SQLite keeps them beside the target of a symbolic link. */
    g_autofree char *target = realpath(path, NULL);
    static const char *const suffixes[] = {"-wal", "-journal"};
    for (size_t i = 0; i < G_N_ELEMENTS(suffixes); i++) {
        g_autofree char *side = g_strconcat(target ? target : path, suffixes[i], NULL);
        struct stat status;
        if (stat(side, &status) == 0 && status.st_size > 0)
            return true;
    }
    return false;
}

bool connection_has_side_file(const struct input *input)
{
    return !input->is_unpacked && has_side_file(input->path);
}

bool connection_fail(sqlite3 *database, GError **error)
{
    int code = sqlite3_extended_errcode(database);
    if (code == SQLITE_READONLY_ROLLBACK)
        return fail(error, ERROR_INPUT,
                    "the -journal file beside it holds an unfinished write; wait for the writer, "
                    "or open the file once with sqlite3 to roll it back");
    if (code == SQLITE_NOMEM || code == SQLITE_IOERR_NOMEM)
        return fail(error, ERROR_INPUT, OUT_OF_MEMORY);
    int sort = code & 0xff, cause = sqlite3_system_errno(database);
    if (sort == SQLITE_CANTOPEN || sort == SQLITE_IOERR || sort == SQLITE_FULL)
        return fail(error, ERROR_INPUT, "SQLite cannot %s it, or a file that it needs: %s; %s",
                    sort == SQLITE_CANTOPEN ? "open" : "read",
                    cause ? g_strerror(cause) : sqlite3_errmsg(database),
                    advice_for_errno(cause) ?: "check the disk and the permissions");
    if (code == SQLITE_INTERRUPT)
        return fail(error, ERROR_INPUT, "a view in the database does not finish; export it again");
    return fail(error, ERROR_INPUT, "the database is damaged (%s); export it again",
                sqlite3_errmsg(database));
}

void connection_defend(sqlite3 *database)
{
    sqlite3_db_config(database, SQLITE_DBCONFIG_DEFENSIVE, 1, NULL);
    sqlite3_db_config(database, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, NULL);
    sqlite3_db_config(database, SQLITE_DBCONFIG_ENABLE_TRIGGER, 0, NULL);
    sqlite3_db_config(database, SQLITE_DBCONFIG_ENABLE_LOAD_EXTENSION, 0, NULL);
    sqlite3_db_config(database, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
    sqlite3_exec(database, "PRAGMA cell_size_check=ON; PRAGMA mmap_size=0", NULL, NULL, NULL);
}

static sqlite3 *open_uri(const char *uri, GError **error)
{
    g_autoptr(sqlite3) database = NULL;
    if (sqlite3_open_v2(uri, &database, SQLITE_OPEN_READONLY | SQLITE_OPEN_URI, NULL) ||
        sqlite3_exec(database, "PRAGMA locking_mode=EXCLUSIVE", NULL, NULL, NULL)) {
        connection_fail(database, error);
        return NULL;
    }
    connection_defend(database);
    return g_steal_pointer(&database);
}

sqlite3 *connection_open(const char *path, GError **error)
{
    /* With no locks and exclusive mode, SQLite indexes a log in memory, not in a -shm file. */
    g_autofree char *escaped = g_uri_escape_string(path, NULL, FALSE);
    g_autofree char *uri =
        g_strdup_printf("file:%s%s?mode=ro&%s", g_path_is_absolute(path) ? "" : "./", escaped,
                        has_side_file(path) ? "vfs=unix-none" : "immutable=1");
    return open_uri(uri, error);
}

sqlite3 *connection_open_input(const struct input *input, GError **error)
{
    if (connection_has_side_file(input))
        return connection_open(input->path, error);
    g_autofree char *uri = input_vfs_uri(input);
    return open_uri(uri, error);
}

static sqlite3_stmt *select_columns(sqlite3 *database, const struct scan *scan)
{
    sqlite3_str *sql = sqlite3_str_new(database);
    sqlite3_str_appendall(sql, "SELECT ");
    for (size_t i = 0; i < scan->column_count; i++) {
        if (source_table_column(scan->table, scan->columns[i]) < 0)
            sqlite3_str_appendall(sql, "NULL, ");
        else
            sqlite3_str_appendf(sql, "\"%w\", ", scan->columns[i]);
    }
    /* A covering index would change the order of the rows. */
    sqlite3_str_appendf(sql, "0 FROM \"%w\" NOT INDEXED", scan->table->name);
    char *text = sqlite3_str_finish(sql);
    sqlite3_stmt *statement = NULL;
    sqlite3_prepare_v2(database, text, -1, &statement, NULL);
    sqlite3_free(text);
    return statement;
}

static void read_value(sqlite3_stmt *statement, int index, struct batch_column *column, size_t row,
                       GStringChunk *texts)
{
    int type = sqlite3_column_type(statement, index);
    if (type == SQLITE_TEXT || type == SQLITE_BLOB) {
        const char *bytes = type == SQLITE_TEXT
                                ? (const char *)sqlite3_column_text(statement, index)
                                : sqlite3_column_blob(statement, index);
        column->type[row] = type == SQLITE_TEXT ? VALUE_TEXT : VALUE_BLOB;
        column->size[row] = bytes ? sqlite3_column_bytes(statement, index) : 0;
        column->value[row].bytes =
            g_string_chunk_insert_len(texts, bytes ? bytes : "", column->size[row]);
    } else if (type == SQLITE_FLOAT) {
        column->type[row] = VALUE_REAL;
        column->value[row].real = sqlite3_column_double(statement, index);
    } else {
        column->type[row] = type == SQLITE_NULL ? VALUE_NULL : VALUE_INTEGER;
        column->value[row].integer = sqlite3_column_int64(statement, index);
    }
}

static int count_steps(void *steps)
{
    return (*(int *)steps += STEPS_PER_CHECK) > MAX_STEPS_PER_ROW;
}

static int64_t page_count(sqlite3 *database)
{
    g_autoptr(sqlite3_stmt) statement = NULL;
    sqlite3_prepare_v2(database, "PRAGMA page_count", -1, &statement, NULL);
    return sqlite3_step(statement) == SQLITE_ROW ? sqlite3_column_int64(statement, 0) : 0;
}

static bool read_rows(sqlite3 *database, sqlite3_stmt *statement, struct scan *scan, int *steps,
                      GError **error)
{
    size_t max_batches = page_count(database) * MAX_VIEW_ROWS_PER_PAGE / BATCH_ROWS;
    local(batch) batch = {0};
    batch_reserve(&batch, scan->column_count, BATCH_ROWS);
    g_autoptr(GStringChunk) texts = g_string_chunk_new(1 << 16);
    for (int status = SQLITE_ROW; status == SQLITE_ROW; batch.sequence++) {
        g_string_chunk_clear(texts);
        for (batch.count = 0;
             batch.count < BATCH_ROWS && (status = sqlite3_step(statement)) == SQLITE_ROW;
             batch.count++, *steps = 0)
            for (size_t i = 0; i < scan->column_count; i++)
                read_value(statement, (int)i, &batch.columns[i], batch.count, texts);
        if (status != SQLITE_ROW && status != SQLITE_DONE)
            return connection_fail(database, error);
        if (batch.sequence > max_batches)
            return fail(error, ERROR_INPUT,
                        "%s yields far more rows than the file can hold; export it again",
                        scan->table->name);
        if (!scan->consume(scan->context, 0, &batch, error))
            return false;
    }
    return true;
}

bool connection_scan(sqlite3 *database, struct scan *scan, GError **error)
{
    g_autoptr(sqlite3_stmt) statement = select_columns(database, scan);
    if (!statement)
        return connection_fail(database, error);
    int steps = 0;
    sqlite3_progress_handler(database, STEPS_PER_CHECK, count_steps, &steps);
    bool ok = read_rows(database, statement, scan, &steps, error);
    sqlite3_progress_handler(database, 0, NULL, NULL);
    return ok;
}
