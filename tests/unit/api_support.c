#include "api_support.h"

#include <glib/gstdio.h>
#include <sqlite3.h>

static char *folder;

const char *folder_of_kernels(void)
{
    return folder = folder ?: g_dir_make_tmp("nspan-XXXXXX", NULL);
}

const char *write_kernels(const char *name, int count, int duration)
{
    g_autofree char *path = g_build_filename(folder_of_kernels(), name, NULL);
    g_autofree char *script = g_strdup_printf(
        "PRAGMA synchronous = OFF;"
        "CREATE TABLE StringIds(id INTEGER PRIMARY KEY, value TEXT);"
        "INSERT INTO StringIds VALUES(0, 'gemm'), (1, 'relu');"
        "CREATE TEMP TABLE n AS WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n "
        "LIMIT %d) SELECT i FROM n;"
        "CREATE TABLE CUPTI_ACTIVITY_KIND_KERNEL AS SELECT 1000 * i AS start, 1000 * i + %d AS "
        "end, "
        "i %% 2 AS deviceId, 1 AS contextId, 7 AS streamId, i + 1 AS correlationId, "
        "100 << 24 AS globalPid, i %% 2 AS demangledName, i %% 2 AS shortName FROM n;"
        "CREATE TABLE NVTX_EVENTS AS SELECT 1000 * i AS start, 1000 * i + 900 AS end, "
        "59 AS eventType, 'step ' || i AS text, (100 << 24) + 1 AS globalTid FROM n LIMIT 10",
        count, duration);
    sqlite3 *database;
    g_unlink(path);
    assert_int_equal(sqlite3_open(path, &database), SQLITE_OK);
    assert_int_equal(sqlite3_exec(database, script, NULL, NULL, NULL), SQLITE_OK);
    sqlite3_close(database);
    return g_intern_string(path);
}

int remove_kernels(void **state G_GNUC_UNUSED)
{
    g_autoptr(GDir) files = g_dir_open(folder_of_kernels(), 0, NULL);
    for (const char *name; (name = g_dir_read_name(files));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        g_unlink(path);
    }
    return g_rmdir(folder);
}
