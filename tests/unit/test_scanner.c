/* The page scanner against its twin, libsqlite3. */
#include "source/sqlite/connection.h"
#include "source/sqlite/sqlite.h"

#include "support.h"

#include <pthread.h>
#include <unistd.h>

struct dump {
    pthread_mutex_t lock;
    GPtrArray *batches; /* of GString, by sequence */
    size_t columns;
};

static bool dump_batch(void *context, unsigned worker G_GNUC_UNUSED, struct batch *batch,
                       GError **error G_GNUC_UNUSED)
{
    struct dump *dump = context;
    GString *text = g_string_new(NULL);
    for (size_t row = 0; row < batch->count; row++) {
        for (size_t i = 0; i < dump->columns; i++) {
            const struct batch_column *column = &batch->columns[i];
            g_string_append_c(text, 'a' + column->type[row]);
            if (column->type[row] >= VALUE_TEXT)
                g_string_append_len(text, column->value[row].bytes, column->size[row]);
            else
                g_string_append_len(text, (char *)&column->value[row], sizeof(union value));
        }
    }
    pthread_mutex_lock(&dump->lock);
    if (batch->sequence >= dump->batches->len)
        g_ptr_array_set_size(dump->batches, batch->sequence + 1);
    dump->batches->pdata[batch->sequence] = text;
    pthread_mutex_unlock(&dump->lock);
    return true;
}

/** Every `step`th column from last to first, and one that does not exist. */
static GString *dump_table(struct source *source, size_t index, size_t step)
{
    struct dump dump = {PTHREAD_MUTEX_INITIALIZER, g_ptr_array_new(), 1};
    struct scan scan = {.table = source->tables->pdata[index],
                        .columns = {"no such column"},
                        .consume = dump_batch,
                        .context = &dump};
    for (size_t i = scan.table->column_count; i-- > 0;)
        if (i % step == 0)
            scan.columns[dump.columns++] = scan.table->columns[i];
    scan.column_count = dump.columns;
    GError *error = NULL;
    source_scan(source, (struct scan *[]){&scan}, 1, &error);
    assert_no_error(error);
    GString *all = g_string_new(NULL);
    for (size_t i = 0; i < dump.batches->len; i++) {
        GString *text = dump.batches->pdata[i];
        g_string_append_len(all, text->str, text->len);
        g_string_free(text, TRUE);
    }
    g_ptr_array_unref(dump.batches);
    return all;
}

static void assert_readers_agree(const char *path)
{
    GError *error = NULL;
    owned(input) input = input_open(path, NULL, &error);
    owned(source) fast = sqlite_source_open(input, SQLITE_READER_FASTEST, &error);
    owned(source) slow = sqlite_source_open(input, SQLITE_READER_LIBRARY, &error);
    assert_no_error(error);
    assert_string_equal(fast->reader, "page scanner");
    size_t bytes = 0;
    for (size_t i = 0; i < fast->tables->len; i++) {
        for (size_t step = 1; step <= 3; step += 2) {
            g_autoptr(GString) scanned = dump_table(fast, i, step);
            g_autoptr(GString) stepped = dump_table(slow, i, step);
            if (!g_string_equal(scanned, stepped))
                fail_msg("%s: %s differs", path,
                         ((struct source_table *)fast->tables->pdata[i])->name);
            bytes += scanned->len;
        }
    }
    assert_true(bytes > 0);
}

static void bind_random(GRand *random, sqlite3_stmt *insert, int index, int page_size)
{
    static char noise[3 * 65536];
    for (size_t i = 0; !noise[sizeof noise - 1] && i < sizeof noise; i++)
        noise[i] = (char)(i % 251 + 1);
    int size = g_rand_int_range(random, 0, g_rand_int_range(random, 0, 30) ? 80 : 2 * page_size);
    int64_t word = (int64_t)((uint64_t)g_rand_int(random) << 32 | g_rand_int(random));
    switch (g_rand_int_range(random, 0, 8)) {
    case 0:
        sqlite3_bind_null(insert, index);
        break;
    case 1:
        sqlite3_bind_double(insert, index, (double)(word % 1000) / 4);
        break;
    case 2:
        sqlite3_bind_text(insert, index, noise + size % 100, size, SQLITE_STATIC);
        break;
    case 3:
        sqlite3_bind_blob(insert, index, noise + size % 100, size, SQLITE_STATIC);
        break;
    default:
        sqlite3_bind_int64(insert, index, word >> g_rand_int_range(random, 0, 64));
    }
}

static void insert_random(GRand *random, sqlite3 *database, const char *sql, int page_size)
{
    g_autoptr(sqlite3_stmt) insert = NULL;
    assert_int_equal(sqlite3_prepare_v2(database, sql, -1, &insert, NULL), SQLITE_OK);
    for (int row = g_rand_int_range(random, 1, page_size > 4096 ? 300 : 1500); row > 0; row--) {
        for (int i = 1; i <= sqlite3_bind_parameter_count(insert); i++)
            bind_random(random, insert, i, page_size);
        sqlite3_step(insert); /* a key of the wrong type is refused, which is fine */
        sqlite3_reset(insert);
    }
}

/** Long runs of integers of one width, as in a table of events, with rare odd rows. */
static void insert_runs(GRand *random, sqlite3 *database)
{
    g_autoptr(sqlite3_stmt) insert = NULL;
    sqlite3_prepare_v2(database, "INSERT INTO u VALUES(?, ?, ?)", -1, &insert, NULL);
    int shifts[3] = {0};
    for (int row = 0; row < 2000; row++) {
        for (int i = 0; i < 3; i++) {
            if (!g_rand_int_range(random, 0, 150))
                shifts[i] = 8 * g_rand_int_range(random, 0, 8);
            int64_t word = (int64_t)((uint64_t)(g_rand_int(random) | 1 << 29) << 32 | row);
            sqlite3_bind_int64(insert, i + 1, word >> shifts[i]);
            if (!g_rand_int_range(random, 0, 400))
                bind_random(random, insert, i + 1, 512);
        }
        assert_int_equal(sqlite3_step(insert), SQLITE_DONE);
        sqlite3_reset(insert);
    }
}

/** As in a table of kernels, the columns after the first 16 are NULL in nearly every row. */
static void insert_wide(GRand *random, sqlite3 *database)
{
    enum { EARLY = 16, COLUMNS = 24 };
    g_autoptr(GString) create = g_string_new("CREATE TABLE wide(c0"),
                       sql = g_string_new("INSERT INTO wide VALUES(?");
    for (int i = 1; i < COLUMNS; i++) {
        g_string_append_printf(create, ", c%d", i);
        g_string_append(sql, ", ?");
    }
    sqlite3_exec(database, g_string_append_c(create, ')')->str, NULL, NULL, NULL);
    g_autoptr(sqlite3_stmt) insert = NULL;
    sqlite3_prepare_v2(database, g_string_append_c(sql, ')')->str, -1, &insert, NULL);
    for (int row = 0; row < 400; row++) {
        sqlite3_clear_bindings(insert);
        for (int i = 0; i < COLUMNS; i++) {
            if (!g_rand_int_range(random, 0, 40))
                bind_random(random, insert, i + 1, 512);
            else if (i < EARLY)
                sqlite3_bind_int64(insert, i + 1, (int64_t)row * i);
        }
        assert_int_equal(sqlite3_step(insert), SQLITE_DONE);
        sqlite3_reset(insert);
    }
}

static void write_random_database(const char *path, unsigned seed)
{
    static const char *const keys[] = {"INTEGER PRIMARY KEY", "INTEGER", "INT PRIMARY KEY",
                                       "INTEGER PRIMARY KEY DESC", "TEXT"};
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    int page_size = 512 << seed % 8, reserved = seed % 3 ? 0 : 8;
    g_autoptr(sqlite3) database = NULL;
    sqlite3_open(path, &database);
    g_autofree char *setup = g_strdup_printf("PRAGMA page_size=%d; PRAGMA auto_vacuum=%u;"
                                             "PRAGMA synchronous=OFF",
                                             page_size, seed / 8 % 2);
    sqlite3_exec(database, setup, NULL, NULL, NULL);
    sqlite3_file_control(database, "main", SQLITE_FCNTL_RESERVE_BYTES, &reserved);
    g_autofree char *schema = g_strdup_printf(
        "BEGIN; CREATE TABLE t(a, k %s, r REAL, s TEXT, n NUMERIC); CREATE INDEX i ON t(s, a);"
        "CREATE TABLE w(k PRIMARY KEY, v) WITHOUT ROWID; CREATE TABLE d(a); CREATE TABLE e(a);"
        "CREATE TABLE g(a, b AS (typeof(a)), c); CREATE VIEW v AS SELECT * FROM g;"
        "CREATE TABLE u(a, b INTEGER, c REAL)",
        keys[seed % G_N_ELEMENTS(keys)]);
    assert_int_equal(sqlite3_exec(database, schema, NULL, NULL, NULL), SQLITE_OK);
    insert_random(random, database, "INSERT INTO t VALUES(?, ?, ?, ?, ?)", page_size);
    insert_random(random, database, "INSERT INTO w VALUES(?, ?)", 512);
    insert_random(random, database, "INSERT INTO d VALUES(?)", 512);
    insert_runs(random, database);
    insert_wide(random, database);
    insert_random(random, database, "INSERT INTO g VALUES(?, ?)", 512);
    assert_int_equal(sqlite3_exec(database,
                                  "DELETE FROM t WHERE rowid % 3 = 1; ALTER TABLE t ADD x DOUBLE;"
                                  "ALTER TABLE t ADD y; ALTER TABLE d ADD b DEFAULT 7",
                                  NULL, NULL, NULL),
                     SQLITE_OK);
    insert_random(random, database, "INSERT INTO t VALUES(?, ?, ?, ?, ?, ?, ?)", page_size);
    assert_int_equal(sqlite3_exec(database, "COMMIT", NULL, NULL, NULL), SQLITE_OK);
}

static void random_databases_read_the_same(void **state G_GNUC_UNUSED)
{
    for (unsigned seed = 0; seed < 24; seed++) {
        g_autofree char *path = temporary_file();
        write_random_database(path, seed);
        assert_readers_agree(path);
        unlink(path);
    }
}

static void real_exports_read_the_same(void **state G_GNUC_UNUSED)
{
    g_autoptr(GPtrArray) paths = real_traces(".sqlite");
    for (size_t i = 0; i < paths->len; i++)
        assert_readers_agree(paths->pdata[i]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_databases_read_the_same),
        cmocka_unit_test(real_exports_read_the_same),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
