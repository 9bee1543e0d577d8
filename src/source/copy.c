#include "source/copy.h"

#include "source/sqlite/connection.h"
#include "source/sqlite/inserter.h"

#include <pthread.h>
#include <string.h>

/** Where an export keeps the environments of the machine and of its processes. */
enum secrecy {
    SECRECY_NONE,
    SECRECY_PROPERTIES, /* rows of (name, value), where the name tells */
    SECRECY_STRINGS,    /* rows of (id, value), where only the value's shape tells */
};

struct copy {
    sqlite3 *database;
    const struct copy_selection *selection;
    pthread_mutex_t lock;
    GError *failure;      /* once set, nothing more is written: SQLite may have rolled back */
    GHashTable *withheld; /* string id (int64_t) to GBytes, for what looks like an environment */
};

struct table_copy {
    struct copy *copy;
    struct scan scan;
    struct inserter *inserter; /* NULL until it has rows */
    enum secrecy secrecy;
    int key_column, value_column;
    size_t next_sequence;
    GHashTable *early; /* sequence to struct saved_batch */
};

/** A batch that arrived before its turn. Waiting instead would hang if the earlier one failed. */
struct saved_batch {
    struct batch batch;
    GStringChunk *bytes;
};

static bool write_failed(sqlite3 *database, GError **error)
{
    return fail(error, ERROR_OUTPUT, "cannot write the database: %s", sqlite3_errmsg(database));
}

static bool execute(sqlite3 *database, char *sql, GError **error)
{
    bool done = sql && sqlite3_exec(database, sql, NULL, NULL, NULL) == SQLITE_OK;
    sqlite3_free(sql);
    return done || write_failed(database, error);
}

static bool has_bytes(const struct batch_column *column, size_t row)
{
    return column->type[row] == VALUE_TEXT || column->type[row] == VALUE_BLOB;
}

static struct saved_batch *saved_batch_create(const struct batch *batch, size_t column_count)
{
    struct saved_batch *saved = g_new0(struct saved_batch, 1);
    saved->bytes = g_string_chunk_new(4096);
    batch_reserve(&saved->batch, column_count, batch->count);
    saved->batch.sequence = batch->sequence;
    saved->batch.count = batch->count;
    for (size_t i = 0; i < column_count; i++) {
        const struct batch_column *from = &batch->columns[i], *to = &saved->batch.columns[i];
        for (size_t row = 0; row < batch->count; row++) {
            to->type[row] = from->type[row];
            to->value[row] = from->value[row];
            if (!has_bytes(from, row))
                continue;
            to->size[row] = from->size[row];
            to->value[row].bytes =
                from->size[row] ? g_string_chunk_insert_len(saved->bytes, from->value[row].bytes,
                                                            from->size[row])
                                : "";
        }
    }
    return saved;
}

static void saved_batch_destroy(void *pointer)
{
    struct saved_batch *saved = pointer;
    batch_deinit(&saved->batch);
    g_string_chunk_free(saved->bytes);
    g_free(saved);
}

static bool is_environment_property(const struct batch_column *names, size_t row)
{
    if (!has_bytes(names, row) || !names->size[row])
        return false;
    g_autofree char *name = g_ascii_strdown(names->value[row].bytes, names->size[row]);
    return strstr(name, "environment");
}

/** A process's environment is one string of NAME=value entries, with a zero byte between them. */
static bool looks_like_environment(const char *text, size_t size)
{
    const char *equals = size ? memchr(text, '=', size) : NULL;
    if (!equals || memchr(text, '\0', size))
        return equals;
    const char *name_end = text;
    while (g_ascii_isalnum(*name_end) || *name_end == '_')
        name_end++;
    return name_end == equals && equals != text;
}

/** Keeps the string back if it may be an environment. */
static bool withhold_string(const struct table_copy *table, const struct batch *batch, size_t row)
{
    const struct batch_column *values = &batch->columns[table->value_column];
    if (!has_bytes(values, row) ||
        !looks_like_environment(values->value[row].bytes, values->size[row]))
        return false;
    int64_t *id = g_new(int64_t, 1);
    *id = batch->columns[table->key_column].value[row].integer;
    g_hash_table_insert(table->copy->withheld, id,
                        g_bytes_new(values->value[row].bytes, values->size[row]));
    return true;
}

/** Empties a secret string. False if the whole row must go. */
static bool keep_secrets(const struct table_copy *table, const struct batch *batch, size_t row)
{
    if (table->secrecy == SECRECY_STRINGS && withhold_string(table, batch, row)) {
        batch->columns[table->value_column].type[row] = VALUE_TEXT;
        batch->columns[table->value_column].size[row] = 0;
    }
    return table->secrecy != SECRECY_PROPERTIES ||
           !is_environment_property(&batch->columns[table->key_column], row);
}

static bool insert_batch(struct table_copy *table, const struct batch *batch, GError **error)
{
    table->next_sequence++;
    if (!batch->count)
        return true;
    const struct copy_selection *selection = table->copy->selection;
    g_autofree bool *keep = g_new(bool, batch->count);
    memset(keep, true, batch->count);
    if (selection && selection->choose_rows)
        selection->choose_rows(selection->context, table->scan.table, batch, keep);
    g_autofree uint32_t *rows = g_new(uint32_t, batch->count);
    size_t count = 0;
    for (size_t row = 0; row < batch->count; row++)
        if (keep[row] && keep_secrets(table, batch, row))
            rows[count++] = row;
    sqlite3 *database = table->copy->database;
    table->inserter = table->inserter ?: inserter_create(database, table->scan.table);
    return inserter_add(table->inserter, batch, rows, count) || write_failed(database, error);
}

static bool insert_in_order(struct table_copy *table, const struct batch *batch, GError **error)
{
    if (batch->sequence != table->next_sequence) {
        g_hash_table_insert(table->early, GSIZE_TO_POINTER(batch->sequence),
                            saved_batch_create(batch, table->scan.column_count));
        return true;
    }
    bool ok = insert_batch(table, batch, error);
    while (ok) {
        void *sequence = GSIZE_TO_POINTER(table->next_sequence);
        const struct saved_batch *saved = g_hash_table_lookup(table->early, sequence);
        if (!saved)
            break;
        ok = insert_batch(table, &saved->batch, error);
        g_hash_table_remove(table->early, sequence);
    }
    return ok;
}

static bool consume(void *context, unsigned worker G_GNUC_UNUSED, struct batch *batch,
                    GError **error)
{
    struct table_copy *table = context;
    struct copy *copy = table->copy;
    pthread_mutex_lock(&copy->lock);
    bool ok = !copy->failure && insert_in_order(table, batch, &copy->failure);
    if (!ok)
        error_set(error, ERROR_OUTPUT, "%s", copy->failure->message);
    pthread_mutex_unlock(&copy->lock);
    return ok;
}

static void find_secrets(struct table_copy *copy, const struct source_table *table)
{
    bool is_strings = g_ascii_strcasecmp(table->name, "StringIds") == 0;
    bool is_properties = g_ascii_strcasecmp(table->name, "TARGET_INFO_SYSTEM_ENV") == 0 ||
                         g_ascii_strcasecmp(table->name, "META_DATA_CAPTURE") == 0;
    copy->key_column = source_table_column(table, is_strings ? "id" : "name");
    copy->value_column = source_table_column(table, "value");
    if (copy->key_column >= 0 && copy->value_column >= 0 && (is_strings || is_properties))
        copy->secrecy = is_strings ? SECRECY_STRINGS : SECRECY_PROPERTIES;
}

static struct table_copy *table_copy_create(struct copy *copy, const struct source_table *table)
{
    struct table_copy *created = g_new0(struct table_copy, 1);
    created->copy = copy;
    created->scan =
        (struct scan){table, table->column_count, .consume = consume, .context = created};
    for (size_t i = 0; i < table->column_count; i++)
        created->scan.columns[i] = table->columns[i];
    created->early = g_hash_table_new_full(NULL, NULL, NULL, saved_batch_destroy);
    find_secrets(created, table);
    return created;
}

static void table_copy_destroy(void *pointer)
{
    struct table_copy *table = pointer;
    inserter_destroy(table->inserter);
    g_hash_table_unref(table->early);
    g_free(table);
}

static bool create_table(struct table_copy *copy, GError **error)
{
    const struct source_table *table = copy->scan.table;
    sqlite3 *database = copy->copy->database;
    sqlite3_str *create = sqlite3_str_new(database);
    sqlite3_str_appendf(create, "CREATE TABLE \"%w\" (", table->name);
    for (size_t i = 0; i < table->column_count; i++) {
        const char *separator = i + 1 < table->column_count ? ", " : ")";
        /* The type comes from the file, so it is quoted like a name. */
        sqlite3_str_appendf(create, "\"%w\"", table->columns[i]);
        if (*table->types[i])
            sqlite3_str_appendf(create, " \"%w\"", table->types[i]);
        sqlite3_str_appendall(create, separator);
    }
    return execute(database, sqlite3_str_finish(create), error);
}

/** Stands in for the export's primary keys, which joins rely on, without failing on duplicates. */
static bool index_ids(sqlite3 *database, const struct source_table *table, GError **error)
{
    if (source_table_column(table, "id") != 0)
        return true;
    char *sql =
        sqlite3_mprintf("CREATE INDEX \"nspan_%w_id\" ON \"%w\" (id)", table->name, table->name);
    return execute(database, sql, error);
}

static bool restore_string(struct copy *copy, int64_t id, GError **error)
{
    GBytes *bytes = g_hash_table_lookup(copy->withheld, &id);
    if (!bytes)
        return true;
    g_autoptr(sqlite3_stmt) update = NULL;
    size_t size;
    const char *text = g_bytes_get_data(bytes, &size);
    if (sqlite3_prepare_v2(copy->database, "UPDATE StringIds SET value = ? WHERE id = ?", -1,
                           &update, NULL) != SQLITE_OK ||
        sqlite3_bind_text64(update, 1, text, size, SQLITE_STATIC, SQLITE_UTF8) != SQLITE_OK ||
        sqlite3_bind_int64(update, 2, id) != SQLITE_OK || sqlite3_step(update) != SQLITE_DONE)
        return write_failed(copy->database, error);
    g_hash_table_remove(copy->withheld, &id);
    return true;
}

static bool restore_strings(void *context, unsigned worker G_GNUC_UNUSED, struct batch *batch,
                            GError **error)
{
    struct copy *copy = context;
    const struct batch_column *ids = &batch->columns[0];
    bool ok = true;
    pthread_mutex_lock(&copy->lock);
    for (size_t row = 0; ok && row < batch->count; row++)
        ok =
            ids->type[row] != VALUE_INTEGER || restore_string(copy, ids->value[row].integer, error);
    pthread_mutex_unlock(&copy->lock);
    return ok;
}

/**
 * No table refers to an environment, so "step=3" is harmless if something is named by it. It asks
 * the source, as the copy may lack those tables' rows.
 */
static bool restore_used_strings(struct copy *copy, struct source *source, GError **error)
{
    static const char *const uses[][2] = {
        {"NVTX_EVENTS", "textId"},         {"NVTX_EVENTS", "jsonTextId"},
        {"ProcessStreams", "contentId"},   {"ThreadNames", "nameId"},
        {"SAMPLING_CALLCHAINS", "symbol"}, {"OSRT_CALLCHAINS", "symbol"},
        {"CUDA_CALLCHAINS", "symbol"},
    };
    struct scan scans[G_N_ELEMENTS(uses)], *list[G_N_ELEMENTS(uses)];
    size_t count = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(uses) && g_hash_table_size(copy->withheld); i++) {
        scans[i] = (struct scan){source_find_table(source, uses[i][0]),
                                 1,
                                 {uses[i][1]},
                                 .consume = restore_strings,
                                 .context = copy};
        if (scans[i].table && source_table_column(scans[i].table, uses[i][1]) >= 0)
            list[count++] = &scans[i];
    }
    return source_scan(source, list, count, error);
}

static bool is_wanted(const struct copy *copy, const struct source_table *table)
{
    const struct copy_selection *selection = copy->selection;
    return !selection || !selection->wants_table ||
           selection->wants_table(selection->context, table);
}

static bool copy_tables(struct copy *copy, struct source *source, GError **error)
{
    g_autoptr(GPtrArray) copies = g_ptr_array_new_with_free_func(table_copy_destroy);
    g_autofree struct scan **scans = g_new(struct scan *, source->tables->len);
    size_t count = 0;
    for (size_t i = 0; i < source->tables->len; i++) {
        const struct source_table *table = source->tables->pdata[i];
        if (table->column_count > MAX_SCAN_COLUMNS)
            return fail(error, ERROR_INPUT, "table %s has more than %d columns; drop it first",
                        table->name, MAX_SCAN_COLUMNS);
        if (table->column_count == 0) /* a view of something that is gone */
            continue;
        struct table_copy *table_copy = table_copy_create(copy, table);
        if (is_wanted(copy, table))
            scans[count++] = &table_copy->scan;
        g_ptr_array_add(copies, table_copy);
        if (!create_table(table_copy, error))
            return false;
    }
    if (!source_scan(source, scans, count, error))
        return false;
    for (size_t i = 0; i < copies->len; i++)
        if (!index_ids(copy->database, ((struct table_copy *)copies->pdata[i])->scan.table, error))
            return false;
    return restore_used_strings(copy, source, error);
}

bool source_copy(struct source *source, sqlite3 *database, const struct copy_selection *selection,
                 GError **error)
{
    g_autoptr(GHashTable) withheld =
        g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, (GDestroyNotify)g_bytes_unref);
    struct copy copy = {database, selection, PTHREAD_MUTEX_INITIALIZER, .withheld = withheld};
    if (!execute(database, sqlite3_mprintf("SAVEPOINT copy"), error))
        return false;
    bool ok = copy_tables(&copy, source, error) &&
              execute(database, sqlite3_mprintf("RELEASE copy"), error);
    if (!ok)
        sqlite3_exec(database, "ROLLBACK TO copy; RELEASE copy", NULL, NULL, NULL);
    g_clear_error(&copy.failure);
    pthread_mutex_destroy(&copy.lock);
    return ok;
}
