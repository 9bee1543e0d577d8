#include "source/sqlite/inserter.h"

enum { MOST_ROWS = 32, MOST_PARAMETERS = 999 };

struct bound_insert {
    size_t rows;
    sqlite3_stmt *statement; /* NULL until it is needed */

    /* What each parameter is bound to. The next row there often has the same. */
    uint8_t types[MOST_PARAMETERS];
    int64_t bits[MOST_PARAMETERS];
};

struct inserter {
    sqlite3 *database;
    const struct source_table *table;
    struct bound_insert many, one;
};

struct inserter *inserter_create(sqlite3 *database, const struct source_table *table)
{
    struct inserter *inserter = g_new(struct inserter, 1);
    *inserter = (struct inserter){
        database, table, {MIN(MOST_PARAMETERS / table->column_count, MOST_ROWS)}, {1}};
    return inserter;
}

void inserter_destroy(struct inserter *inserter)
{
    if (!inserter)
        return;
    sqlite3_finalize(inserter->many.statement);
    sqlite3_finalize(inserter->one.statement);
    g_free(inserter);
}

static bool prepare(const struct inserter *inserter, struct bound_insert *insertion)
{
    sqlite3_str *text = sqlite3_str_new(inserter->database);
    sqlite3_str_appendf(text, "INSERT OR FAIL INTO \"%w\" VALUES ", inserter->table->name);
    for (size_t row = 0; row < insertion->rows; row++) {
        for (size_t i = 0; i < inserter->table->column_count; i++)
            sqlite3_str_appendall(text, i ? ",?" : row ? ",(?" : "(?");
        sqlite3_str_appendall(text, ")");
    }
    char *sql = sqlite3_str_finish(text);
    int result = sqlite3_prepare_v2(inserter->database, sql, -1, &insertion->statement, NULL);
    sqlite3_free(sql);
    return result == SQLITE_OK;
}

static int bind_value(sqlite3_stmt *statement, int position, const struct batch_column *column,
                      size_t row)
{
    union value value = column->value[row];
    const char *bytes = column->type[row] >= VALUE_TEXT && column->size[row] ? value.bytes : "";
    switch (column->type[row]) {
    case VALUE_INTEGER:
        return sqlite3_bind_int64(statement, position, value.integer);
    case VALUE_REAL:
        return sqlite3_bind_double(statement, position, value.real);
    case VALUE_TEXT:
        return sqlite3_bind_text64(statement, position, bytes, column->size[row], SQLITE_STATIC,
                                   SQLITE_UTF8);
    case VALUE_BLOB:
        return sqlite3_bind_blob64(statement, position, bytes, column->size[row], SQLITE_STATIC);
    default:
        return sqlite3_bind_null(statement, position);
    }
}

static bool insert(const struct inserter *inserter, struct bound_insert *insertion,
                   const struct batch *batch, const uint32_t *rows)
{
    if (!insertion->statement && !prepare(inserter, insertion))
        return false;
    size_t columns = inserter->table->column_count;
    for (size_t i = 0; i < columns; i++) {
        const struct batch_column *column = &batch->columns[i];
        for (size_t n = 0, at = i; n < insertion->rows; n++, at += columns) {
            uint8_t type = column->type[rows[n]];
            int64_t bits = column->value[rows[n]].integer;
            if (type < VALUE_TEXT && type == insertion->types[at] && bits == insertion->bits[at])
                continue;
            if (bind_value(insertion->statement, (int)at + 1, column, rows[n]) != SQLITE_OK)
                return false;
            insertion->types[at] = type;
            insertion->bits[at] = bits;
        }
    }
    sqlite3_step(insertion->statement);
    return sqlite3_reset(insertion->statement) == SQLITE_OK;
}

bool inserter_add(struct inserter *inserter, const struct batch *batch, const uint32_t *rows,
                  size_t count)
{
    for (size_t done = 0; done < count;) {
        struct bound_insert *insertion =
            count - done >= inserter->many.rows ? &inserter->many : &inserter->one;
        if (!insert(inserter, insertion, batch, rows + done))
            return false;
        done += insertion->rows;
    }
    return true;
}
