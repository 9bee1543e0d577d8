/* Reads the schema with libsqlite3 and sends each table to the fastest reader that handles it. */
#include "source/sqlite/sqlite.h"

#include "source/sqlite/connection.h"
#include "source/sqlite/scanner.h"

#include <string.h>

struct sqlite_source {
    struct source base;
    sqlite3 *database;
    struct pager pager;
    GHashTable *layouts; /* struct source_table to struct table_layout, if it can be scanned */
};

static const char *column_text(sqlite3_stmt *statement, int column)
{
    const char *text = (const char *)sqlite3_column_text(statement, column);
    return text ? text : "";
}

static sqlite3_stmt *pragma(sqlite3 *database, const char *name, const char *table)
{
    char *sql = sqlite3_mprintf("PRAGMA %s(%Q)", name, table);
    sqlite3_stmt *statement = NULL;
    sqlite3_prepare_v2(database, sql, -1, &statement, NULL);
    sqlite3_free(sql);
    return statement;
}

/** A primary key has an index unless it is the rowid. */
static bool has_key_index(sqlite3 *database, const char *table)
{
    g_autoptr(sqlite3_stmt) indexes = pragma(database, "index_list", table);
    while (sqlite3_step(indexes) == SQLITE_ROW)
        if (strcmp(column_text(indexes, 3), "pk") == 0)
            return true;
    return false;
}

static bool is_without_rowid(sqlite3 *database, const char *table)
{
    /* Only such a table answers as an index. */
    g_autoptr(sqlite3_stmt) columns = pragma(database, "index_info", table);
    return sqlite3_step(columns) == SQLITE_ROW;
}

static void add_table(struct sqlite_source *source, const char *name, uint32_t root_page,
                      bool can_scan)
{
    enum { NAME = 1, TYPE = 2, DEFAULT = 4, KEY = 5, HIDDEN = 6 };
    struct source_table *table = source_add_table(&source->base, name);
    struct table_layout layout = {root_page, -1};
    table->is_view = root_page == 0;
    bool values_are_stored = can_scan && !table->is_view;
    g_autoptr(sqlite3_stmt) columns = pragma(source->database, "table_xinfo", name);
    while (sqlite3_step(columns) == SQLITE_ROW) {
        if (sqlite3_column_int(columns, KEY))
            layout.rowid_column = (int)table->column_count;
        /* Generated columns, and the defaults of columns added later, are expressions. */
        if (sqlite3_column_int(columns, HIDDEN) ||
            (sqlite3_column_type(columns, DEFAULT) != SQLITE_NULL &&
             g_ascii_strcasecmp(column_text(columns, DEFAULT), "NULL") != 0))
            values_are_stored = false;
        source_table_add_column(table, column_text(columns, NAME), column_text(columns, TYPE));
    }
    if (layout.rowid_column >= 0 && has_key_index(source->database, name)) {
        layout.rowid_column = -1;
        values_are_stored &= !is_without_rowid(source->database, name);
    }
    if (values_are_stored) {
        struct table_layout *kept = g_new(struct table_layout, 1);
        *kept = layout;
        g_hash_table_insert(source->layouts, table, kept);
    }
}

static bool read_schema(struct sqlite_source *source, bool can_scan, GError **error)
{
    g_autoptr(sqlite3_stmt) tables = NULL;
    int status = sqlite3_prepare_v2(source->database,
                                    "SELECT name, rootpage FROM sqlite_master WHERE type IN "
                                    "('table', 'view') AND substr(name, 1, 7) != 'sqlite_'",
                                    -1, &tables, NULL);
    while (tables && (status = sqlite3_step(tables)) == SQLITE_ROW)
        add_table(source, column_text(tables, 0), sqlite3_column_int64(tables, 1), can_scan);
    return status == SQLITE_DONE || connection_fail(source->database, error);
}

bool sqlite_source_has_index(const struct source *source, const char *name)
{
    g_autoptr(sqlite3_stmt) columns =
        pragma(((const struct sqlite_source *)source)->database, "index_info", name);
    return sqlite3_step(columns) == SQLITE_ROW;
}

static void free_leaves(void *leaves)
{
    if (leaves)
        g_array_unref(leaves);
}

static bool scan_tables(struct source *base, struct scan *const *scans, size_t count,
                        GError **error)
{
    struct sqlite_source *source = (struct sqlite_source *)base;
    g_autoptr(GPtrArray) leaves = g_ptr_array_new_with_free_func(free_leaves);
    uint64_t pages = 0;
    for (size_t i = 0; i < count; i++) {
        const struct table_layout *layout = g_hash_table_lookup(source->layouts, scans[i]->table);
        GArray *found = layout ? btree_leaves(&source->pager, layout->root_page, error) : NULL;
        if (layout && !found)
            return false;
        pages += found ? found->len : 0;
        g_ptr_array_add(leaves, found);
    }
    base->input->progress->done = 0;
    base->input->progress->total = pages;

    for (size_t i = 0; i < count; i++) {
        const struct table_layout *layout = g_hash_table_lookup(source->layouts, scans[i]->table);
        if (layout ? !scanner_scan(&source->pager, layout, leaves->pdata[i], scans[i], error)
                   : !connection_scan(source->database, scans[i], error))
            return false;
    }
    return true;
}

static void deinit(struct source *base)
{
    struct sqlite_source *source = (struct sqlite_source *)base;
    sqlite3_close(source->database);
    g_hash_table_unref(source->layouts);
}

struct source *sqlite_source_open(const struct input *input, enum sqlite_reader reader,
                                  GError **error)
{
    static const struct source_methods methods = {.scan = scan_tables, .deinit = deinit};
    struct sqlite_source *source = g_new0(struct sqlite_source, 1);
    owned(source) base = &source->base;
    source_init(base, &methods, input);
    source->layouts = g_hash_table_new_full(NULL, NULL, NULL, g_free);

    bool has_side_file = connection_has_side_file(input);
    if (!pager_init(&source->pager, input, has_side_file, error) ||
        !(source->database = connection_open_input(input, error)))
        return NULL;
    bool can_scan = reader == SQLITE_READER_FASTEST && source->pager.is_utf8 && !has_side_file;
    base->format = "Nsight Systems SQLite export";
    base->reader = can_scan ? "page scanner" : "libsqlite3";
    base->skips_unread = can_scan;
    return read_schema(source, can_scan, error) ? g_steal_pointer(&base) : NULL;
}
