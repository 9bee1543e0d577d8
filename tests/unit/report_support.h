/* What the tests of the report decoder share. */
#pragma once

#include "source/copy.h"
#include "source/sqlite/connection.h"

/** The report's tables in a new in-memory database; NULL if it cannot be read. */
sqlite3 *report_decode(const char *path, GError **error);

/** The lines of a thorough description, as "topic: text", with "!" before a warning. */
char *report_remarks(const char *path);

/** The rows as the sqlite3 shell prints them, but joined by spaces. Fails the test on an error. */
char *query_text(sqlite3 *database, const char *sql);

#define assert_query(database, sql, expected)                 \
    do {                                                      \
        g_autofree char *answer_ = query_text(database, sql); \
        assert_string_equal(answer_, expected);               \
    } while (0)

/**
 * Fails the test unless both have the same rows in the same order, in every column that they
 * share. `where` selects the rows on both sides. Returns the number of rows.
 */
size_t assert_same_rows(sqlite3 *actual, sqlite3 *expected, const char *table, const char *where);
