#include "sql/sql.h"

#include "base/units.h"
#include "import/nsys/tables.h"
#include "import/open.h"
#include "source/sqlite/connection.h"

#include <string.h>

struct table *add_user_table(struct result *result, const char *name, const char *const *names,
                             size_t count)
{
    g_autofree struct column *columns = g_new0(struct column, count + 1);
    g_autoptr(GHashTable) taken = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < count; i++) {
        const char *title = result_keep(result, names[i]);
        for (int copy = 2; !g_hash_table_add(taken, (void *)title); copy++) {
            g_autofree char *numbered = g_strdup_printf("%s_%d", names[i], copy);
            title = result_keep(result, numbered);
        }
        bool is_moment = g_str_has_suffix(title, "start_ns") || g_str_has_suffix(title, "end_ns");
        columns[i] = (struct column){title, is_moment                        ? COLUMN_TIME
                                            : g_str_has_suffix(title, "_ns") ? COLUMN_DURATION
                                                                             : COLUMN_ANY};
    }
    return result_add_table(result, &(struct table_spec){name, .columns = columns,
                                                         .flags = TABLE_STREAMED | TABLE_VERBATIM});
}

/** ATTACH, which VACUUM INTO uses too, could write to any file, the input included. */
static int authorise(void *unused G_GNUC_UNUSED, int action, const char *name,
                     const char *b G_GNUC_UNUSED, const char *c G_GNUC_UNUSED,
                     const char *d G_GNUC_UNUSED)
{
    return action == SQLITE_ATTACH && g_strcmp0(name, "") != 0 && g_strcmp0(name, ":memory:") != 0
               ? SQLITE_DENY
               : SQLITE_OK;
}

static bool copy_database(const char *path, sqlite3 *copy, GError **error)
{
    g_autoptr(sqlite3) original = connection_open(path, error);
    sqlite3_backup *backup = original ? sqlite3_backup_init(copy, "main", original, "main") : NULL;
    if (backup)
        sqlite3_backup_step(backup, -1);
    if (backup && sqlite3_backup_finish(backup) == SQLITE_OK)
        return true;
    return fail(error, ERROR_INPUT,
                "%s: cannot make a scratch copy: %s; SQLITE_TMPDIR says where it goes", path,
                sqlite3_errmsg(copy));
}

static int refuse_changes(void *database, int action, const char *name, const char *b,
                          const char *schema, const char *d)
{
    /* Declaring a virtual table passes through an update of sqlite_master that changes nothing. */
    bool changes_rows = action == SQLITE_INSERT || action == SQLITE_DELETE ||
                        (action == SQLITE_UPDATE && g_strcmp0(name, "sqlite_master") != 0);
    if ((changes_rows && g_strcmp0(schema, "main") == 0) ||
        (action == SQLITE_ALTER_TABLE && g_strcmp0(name, "main") == 0))
        return SQLITE_DENY;
    return authorise(database, action, name, b, schema, d);
}

static sqlite3 *open_database(struct selection *selection, const struct sql_script *script,
                              GError **error)
{
    bool is_scratch = script->on_scratch_copy;
    struct trace *trace = selection->trace;
    g_autoptr(sqlite3) database = NULL;
    if (trace_is_export(trace) && !is_scratch) {
        if (!(database = connection_open(trace->path, error)))
            return NULL;
    } else {
        /* An empty name is a temporary file that SQLite unlinks at once. */
        sqlite3_open_v2("", &database, OPEN_FOR_COPY, NULL);
        bool has_tables = trace->loader != NULL;
        if (has_tables && !(trace_is_export(trace)
                                ? copy_database(trace->path, database, error)
                                : trace_write_named_tables(trace, script->text, database, error)))
            return NULL;
        connection_defend(database);
    }
    /* NVIDIA's examples write strings in double quotes; otherwise that hides mistyped columns. */
    sqlite3_db_config(database, SQLITE_DBCONFIG_DQS_DML, is_scratch, NULL);
    sqlite3_db_config(database, SQLITE_DBCONFIG_DQS_DDL, 1, NULL);
    sql_add_model(database, selection);
    sql_add_functions(database, selection);
    sqlite3_set_authorizer(database, is_scratch ? authorise : refuse_changes, NULL);
    return g_steal_pointer(&database);
}

static bool explain_failure(sqlite3 *database, struct selection *selection, bool is_scratch,
                            GError **error)
{
    int code = sqlite3_errcode(database);
    const char *message = sqlite3_errmsg(database);
    if (!trace_check(selection->trace, error))
        return false;
    if (code == SQLITE_AUTH || code == SQLITE_READONLY || strcmp(message, "not authorized") == 0)
        return fail(error, ERROR_INPUT,
                    is_scratch ? "SQL: other databases cannot be attached or written"
                               : "SQL: the input is read-only and no other file can be attached; "
                                 "add --scratch to change a temporary copy, or use TEMP tables");
    if (code == SQLITE_CORRUPT)
        return fail(error, ERROR_INPUT, "%s: the database is damaged (%s); export it again",
                    selection->trace->path, message);
    const char *advice =
        g_str_has_prefix(message, "no such table")
            ? "; it may not have been captured. SELECT name FROM sqlite_master lists the tables"
        : g_str_has_prefix(message, "no such column") && !is_scratch
            ? "; strings take single quotes, unless you add --scratch"
            : "";
    return fail(error, ERROR_INPUT, "SQL: %s%s", message, advice);
}

static void bind_parameters(sqlite3_stmt *statement, struct selection *selection,
                            GHashTable *parameters)
{
    for (int i = 1; i <= sqlite3_bind_parameter_count(statement); i++) {
        const char *name = sqlite3_bind_parameter_name(statement, i);
        const char *text = name && parameters ? g_hash_table_lookup(parameters, name + 1) : NULL;
        int64_t number;
        if (text && parse_integer(text, INT64_MIN, INT64_MAX, &number, NULL))
            sqlite3_bind_int64(statement, i, number);
        else if (text)
            sqlite3_bind_text(statement, i, text, -1, SQLITE_STATIC);
        else if (name && strcmp(name + 1, "start") == 0)
            sqlite3_bind_int64(statement, i, intervals_hull(selection_window(selection)).start);
        else if (name && strcmp(name + 1, "end") == 0)
            sqlite3_bind_int64(statement, i, intervals_hull(selection_window(selection)).end);
    }
}

/** `texts` owns what the cell points to. */
static struct cell read_cell(sqlite3_stmt *statement, int column, GPtrArray *texts)
{
    int type = sqlite3_column_type(statement, column);
    if (type == SQLITE_INTEGER)
        return (struct cell){CELL_INTEGER, .integer = sqlite3_column_int64(statement, column)};
    if (type == SQLITE_FLOAT)
        return real_cell(sqlite3_column_double(statement, column));
    if (type == SQLITE_NULL)
        return NULL_CELL;
    const char *bytes = sqlite3_column_blob(statement, column);
    int size = sqlite3_column_bytes(statement, column);
    GString *hex = type == SQLITE_BLOB ? g_string_new(NULL) : NULL;
    for (int i = 0; hex && i < size; i++)
        g_string_append_printf(hex, "%02X", (unsigned char)bytes[i]);
    g_ptr_array_add(texts,
                    hex ? g_string_free(hex, FALSE) : g_utf8_make_valid(bytes ? bytes : "", size));
    return text_cell(texts->pdata[texts->len - 1]);
}

/** Returns SQLite's last status. */
static int run_statement(sqlite3_stmt *statement, const struct sql_script *script,
                         struct result *result)
{
    int count = sqlite3_column_count(statement), status = sqlite3_step(statement);
    if (!count || (status != SQLITE_ROW && status != SQLITE_DONE))
        return status;
    g_autofree const char **names = g_new(const char *, count);
    for (int i = 0; i < count; i++)
        names[i] = sqlite3_column_name(statement, i);
    g_autofree char *name =
        result->tables->len ? g_strdup_printf("%s_%u", script->table_name, result->tables->len + 1)
                            : g_strdup(script->table_name);
    struct table *table = add_user_table(result, name, names, count);
    g_autofree struct cell *cells = g_new(struct cell, count);
    for (; status == SQLITE_ROW; status = sqlite3_step(statement)) {
        g_autoptr(GPtrArray) texts = g_ptr_array_new_with_free_func(g_free);
        for (int i = 0; i < count; i++)
            cells[i] = read_cell(statement, i, texts);
        if (!table_add(table, cells))
            return SQLITE_DONE;
    }
    return status;
}

/** Past spaces, comments, empty statements and the shell's dot commands. */
static const char *next_statement(const char *text)
{
    for (;;) {
        text += strspn(text, " \t\r\n;");
        if (*text == '.' || g_str_has_prefix(text, "--"))
            text += strcspn(text, "\n");
        else if (g_str_has_prefix(text, "\xef\xbb\xbf"))
            text += 3;
        else if (g_str_has_prefix(text, "/*") && strstr(text + 2, "*/"))
            text = strstr(text + 2, "*/") + 2;
        else
            return text;
    }
}

bool sql_is_single(const char *text)
{
    const char *end = strchr(next_statement(text), ';');
    return !end || !*next_statement(end);
}

bool sql_run(struct selection *selection, const struct sql_script *script, struct result *result,
             GError **error)
{
    if (!*next_statement(script->text))
        return fail(error, ERROR_USAGE, "there is no SQL to run");
    g_autoptr(sqlite3) database = open_database(selection, script, error);
    if (!database)
        return false;
    for (const char *text = script->text; *(text = next_statement(text));) {
        g_autoptr(sqlite3_stmt) statement = NULL;
        if (sqlite3_prepare_v2(database, text, -1, &statement, &text) != SQLITE_OK)
            return explain_failure(database, selection, script->on_scratch_copy, error);
        if (!statement)
            continue;
        bind_parameters(statement, selection, script->parameters);
        if (run_statement(statement, script, result) != SQLITE_DONE)
            return explain_failure(database, selection, script->on_scratch_copy, error);
    }
    return trace_check(selection->trace, error);
}
