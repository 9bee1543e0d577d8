#include "sql/sql.h"

#include "base/units.h"
#include "engine/database.h"
#include "sql/functions.h"
#include "sql/model.h"
#include "sql/user_table.h"

#include <string.h>

/** ATTACH, which VACUUM INTO uses too, could write to any file, the input included. */
static int authorise(void *unused G_GNUC_UNUSED, int action, const char *name,
                     const char *b G_GNUC_UNUSED, const char *c G_GNUC_UNUSED,
                     const char *d G_GNUC_UNUSED)
{
    return action == SQLITE_ATTACH && g_strcmp0(name, "") != 0 && g_strcmp0(name, ":memory:") != 0
               ? SQLITE_DENY
               : SQLITE_OK;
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

static sqlite3 *open_database(struct run *run, const struct sql_script *script, GError **error)
{
    bool is_scratch = script->on_scratch_copy;
    sqlite3 *database = database_open(run->trace, script->text, is_scratch, error);
    if (!database)
        return NULL;
    /* NVIDIA's examples write strings in double quotes; otherwise that hides mistyped columns. */
    sqlite3_db_config(database, SQLITE_DBCONFIG_DQS_DML, is_scratch, NULL);
    sqlite3_db_config(database, SQLITE_DBCONFIG_DQS_DDL, 1, NULL);
    sql_add_model(database, run);
    sql_add_functions(database, run->selection);
    sqlite3_set_authorizer(database, is_scratch ? authorise : refuse_changes, NULL);
    return database;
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

static struct interval window_ends(struct run *run)
{
    struct needs needs = {0};
    need_extent(&needs);
    return run->load(run, &needs, NULL) ? intervals_hull(selection_window(run->selection))
                                        : (struct interval){0};
}

static void bind_parameters(sqlite3_stmt *statement, struct run *run, GHashTable *parameters)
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
            sqlite3_bind_int64(statement, i, window_ends(run).start);
        else if (name && strcmp(name + 1, "end") == 0)
            sqlite3_bind_int64(statement, i, window_ends(run).end);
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
    /* Text read as a blob would stay in the database's encoding, which may be UTF-16. */
    const char *bytes = type == SQLITE_TEXT ? (const char *)sqlite3_column_text(statement, column)
                                            : sqlite3_column_blob(statement, column);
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

void declare_sql(struct needs *needs, const struct query *query G_GNUC_UNUSED)
{
    needs->is_open_ended = true;
    needs->aspects = ALL_ASPECTS;
}

bool sql_run(struct run *run, const struct sql_script *script, GError **error)
{
    struct selection *selection = run->selection;
    if (!*next_statement(script->text))
        return fail(error, ERROR_USAGE, "there is no SQL to run");
    g_autoptr(sqlite3) database = open_database(run, script, error);
    if (!database)
        return false;
    for (const char *text = script->text; *(text = next_statement(text));) {
        g_autoptr(sqlite3_stmt) statement = NULL;
        if (sqlite3_prepare_v2(database, text, -1, &statement, &text) != SQLITE_OK)
            return explain_failure(database, selection, script->on_scratch_copy, error);
        if (!statement)
            continue;
        bind_parameters(statement, run, script->parameters);
        if (run_statement(statement, script, run->result) != SQLITE_DONE)
            return explain_failure(database, selection, script->on_scratch_copy, error);
    }
    return trace_check(selection->trace, error);
}

static bool run_script(struct run *run, GError **error)
{
    struct sql_script script = {query_argument(run->query, "script"),
                                query_argument(run->query, "scratch"), NULL, "result"};
    return sql_run(run, &script, error);
}

const struct report script_report = {"sql", "A script", declare_sql, run_script,
                                     .arguments = "script=TEXT scratch"};
