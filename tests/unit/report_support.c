#include "report_support.h"

#include "source/nsysrep/nsysrep.h"
#include "support.h"

#include <string.h>

sqlite3 *report_decode(const char *path, GError **error)
{
    g_autoptr(sqlite3) database = NULL;
    assert_int_equal(sqlite3_open(":memory:", &database), SQLITE_OK);
    owned(input) input = input_open(path, NULL, error);
    owned(source) source = input ? nsysrep_source_open(input, error) : NULL;
    return source && source_copy(source, database, NULL, error) ? g_steal_pointer(&database) : NULL;
}

static void append_remark(void *lines, bool is_warning, const char *topic, const char *text)
{
    g_string_append_printf(lines, "%s%s: %s\n", is_warning ? "!" : "", topic, text);
}

char *report_remarks(const char *path)
{
    g_autoptr(GError) error = NULL;
    GString *lines = g_string_new(NULL);
    owned(input) input = input_open(path, NULL, &error);
    owned(source) source = input ? nsysrep_source_open(input, &error) : NULL;
    if (source)
        source->methods->describe(source, true, append_remark, lines, &error);
    assert_no_error(error);
    return g_string_free(lines, false);
}

static sqlite3_stmt *prepare(sqlite3 *database, const char *sql)
{
    sqlite3_stmt *statement = NULL;
    if (sqlite3_prepare_v2(database, sql, -1, &statement, NULL) != SQLITE_OK)
        fail_msg("%s: %s", sql, sqlite3_errmsg(database));
    return statement;
}

char *query_text(sqlite3 *database, const char *sql)
{
    g_autoptr(sqlite3_stmt) rows = prepare(database, sql);
    GString *text = g_string_new(NULL);
    for (bool is_first = true; sqlite3_step(rows) == SQLITE_ROW; is_first = false) {
        for (int i = 0; i < sqlite3_column_count(rows); i++) {
            const char *value = (const char *)sqlite3_column_text(rows, i);
            g_string_append_printf(text, "%s%s", i ? "|" : is_first ? "" : " ", value ? value : "");
        }
    }
    return g_string_free(text, false);
}

static bool is_same_value(sqlite3_stmt *a, int a_column, sqlite3_stmt *b, int b_column)
{
    if (sqlite3_column_type(a, a_column) != sqlite3_column_type(b, b_column))
        return false;
    const void *a_text = sqlite3_column_text(a, a_column),
               *b_text = sqlite3_column_text(b, b_column);
    int size = sqlite3_column_bytes(a, a_column);
    return size == sqlite3_column_bytes(b, b_column) && (!size || !memcmp(a_text, b_text, size));
}

size_t assert_same_rows(sqlite3 *actual, sqlite3 *expected, const char *table, const char *where)
{
    g_autofree char *sql =
        g_strdup_printf("SELECT * FROM %s WHERE %s ORDER BY rowid", table, where);
    g_autoptr(sqlite3_stmt) ours = prepare(actual, sql);
    g_autoptr(sqlite3_stmt) theirs = prepare(expected, sql);
    int count = sqlite3_column_count(ours), partners[MAX_SCAN_COLUMNS] = {0};
    for (int i = 0; i < count; i++) {
        partners[i] = sqlite3_column_count(theirs) - 1;
        while (partners[i] >= 0 &&
               strcmp(sqlite3_column_name(ours, i), sqlite3_column_name(theirs, partners[i])) != 0)
            partners[i]--;
    }
    for (size_t row = 0;; row++) {
        int status = sqlite3_step(ours);
        if (status != sqlite3_step(theirs))
            fail_msg("%s: %s has more than %zu rows", table,
                     status == SQLITE_ROW ? "only the report" : "only the export", row);
        if (status != SQLITE_ROW)
            return row;
        /* The values stay out of the message, as they may be private. */
        for (int i = 0; i < count; i++)
            if (partners[i] >= 0 && !is_same_value(ours, i, theirs, partners[i]))
                fail_msg("%s.%s differs in row %zu", table, sqlite3_column_name(ours, i), row);
    }
}
