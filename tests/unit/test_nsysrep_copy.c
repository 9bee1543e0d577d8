/* source_copy() on an export, where the environment has the most places to hide. */
#include "report_support.h"
#include "source/sqlite/sqlite.h"
#include "support.h"

#include <glib/gstdio.h>
#include <string.h>

static const char fixture[] =
    "CREATE TABLE StringIds (id INTEGER PRIMARY KEY, value TEXT);"
    "INSERT INTO StringIds VALUES (0, 'a = b'), (1, 'HOME=/home/a' || char(0) || 'KEY=hunter2'),"
    "    (2, 'KEY=hunter2'), (3, 'step=3'), (4, 'loss=0.5' || char(10)), (5, 'operator=');"
    "INSERT INTO StringIds VALUES (6, 'title ' || char(0) || 'KEY=hunter2');"
    "CREATE TABLE NVTX_EVENTS (start INTEGER, textId INTEGER);"
    "INSERT INTO NVTX_EVENTS VALUES (1, 3), (2, NULL);"
    "CREATE TABLE ProcessStreams AS SELECT 4 AS contentId;"
    "CREATE TABLE SAMPLING_CALLCHAINS AS SELECT 5 AS symbol;"
    "CREATE TABLE TARGET_INFO_SYSTEM_ENV (name TEXT, value TEXT);"
    "INSERT INTO TARGET_INFO_SYSTEM_ENV VALUES ('DeviceEnvironment', 'KEY=hunter2'),"
    "    ('Hostname', 'node1');"
    "CREATE TABLE META_DATA_CAPTURE (name TEXT, value TEXT);"
    "INSERT INTO META_DATA_CAPTURE VALUES ('PROCESS_0:ENVIRONMENT_VARIABLE', 'KEY=hunter2'),"
    "    ('RATE_HZ', '0');"
    "CREATE TABLE \"odd \"\"name\" (\"select\" \"x); DROP TABLE y; --\", plain);"
    "CREATE TABLE mixed (number INTEGER, real REAL, text TEXT, blob BLOB);"
    "WITH n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT 200000) INSERT INTO mixed "
    "    SELECT i, i / 4.0, iif(i % 3, 'row ' || i, ''), iif(i % 5, x'00ff', NULL) FROM n;";

static int create_export(void **state)
{
    g_autoptr(sqlite3) export = NULL;
    sqlite3_open(*state = temporary_file(), &export);
    return sqlite3_exec(export, fixture, NULL, NULL, NULL);
}

static int remove_export(void **state)
{
    g_unlink(*state);
    g_free(*state);
    return 0;
}

static bool copy_into(sqlite3 *database, const char *path, const struct copy_selection *selected,
                      GError **error)
{
    owned(input) input = input_open(path, NULL, NULL);
    owned(source) source = sqlite_source_open(input, SQLITE_READER_FASTEST, NULL);
    return source_copy(source, database, selected, error);
}

static sqlite3 *copy_of(const char *path, const struct copy_selection *selected)
{
    sqlite3 *database = NULL;
    g_autoptr(GError) error = NULL;
    sqlite3_open(":memory:", &database);
    copy_into(database, path, selected, &error);
    assert_no_error(error);
    return database;
}

static void rows_keep_their_order_and_types(void **state)
{
    g_autoptr(sqlite3) copy = copy_of(*state, NULL);
    g_autoptr(sqlite3) export = connection_open(*state, NULL);
    assert_int_equal(assert_same_rows(copy, export, "mixed", "1"), 200000);
    assert_query(copy, "SELECT type FROM pragma_table_info('mixed')", "INTEGER REAL TEXT BLOB");
    assert_query(copy, "SELECT name FROM pragma_table_info('odd \"name')", "select plain");
}

static void the_environment_is_never_written(void **state)
{
    g_autoptr(sqlite3) copy = copy_of(*state, NULL);
    sqlite3_int64 size = 0;
    unsigned char *bytes = sqlite3_serialize(copy, "main", &size, 0);
    assert_non_null(memmem(bytes, size, "node1", 5));
    assert_null(memmem(bytes, size, "hunter2", 7));
    sqlite3_free(bytes);
    assert_query(copy, "SELECT id FROM StringIds WHERE value = ''", "1 2 6");
    assert_query(copy, "SELECT value FROM StringIds WHERE id = 3", "step=3");
    assert_query(copy, "SELECT name FROM META_DATA_CAPTURE", "RATE_HZ");
}

static void keep_three(void *context G_GNUC_UNUSED, const struct source_table *table,
                       const struct batch *batch, bool *keep)
{
    if (strcmp(table->name, "mixed") == 0)
        for (size_t row = 0; row < batch->count; row++)
            keep[row] = batch->columns[0].value[row].integer % 60000 == 0;
}

static void a_filter_chooses_the_rows(void **state)
{
    g_autoptr(sqlite3) copy = copy_of(*state, &(struct copy_selection){keep_three});
    assert_query(copy, "SELECT number FROM mixed", "60000 120000 180000");
    assert_query(copy, "SELECT count(*) FROM NVTX_EVENTS", "2");
}

static void a_full_database_keeps_nothing(void **state)
{
    g_autoptr(sqlite3) database = NULL;
    g_autoptr(GError) error = NULL;
    sqlite3_open(":memory:", &database);
    assert_query(database, "PRAGMA max_page_count = 100", "100");
    assert_false(copy_into(database, *state, NULL, &error));
    assert_true(g_error_matches(error, NSPAN_ERROR, ERROR_OUTPUT));
    assert_non_null(strstr(error->message, "full"));
    assert_query(database, "SELECT count(*) FROM sqlite_master", "0");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rows_keep_their_order_and_types),
        cmocka_unit_test(the_environment_is_never_written),
        cmocka_unit_test(a_filter_chooses_the_rows),
        cmocka_unit_test(a_full_database_keeps_nothing),
    };
    g_setenv("NSPAN_THREADS", "4", false);
    return cmocka_run_group_tests(tests, create_export, remove_export);
}
