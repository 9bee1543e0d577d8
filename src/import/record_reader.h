/* Reads any table into records, by a description of its columns. */
#pragma once

#include "import/importer.h"

enum field_type {
    FIELD_INTEGER,
    FIELD_TIME, /* a row without one is skipped and counted */
    FIELD_PID,
    FIELD_TID,
    FIELD_STRING,
    FIELD_REAL, /* the bits of a double */
};

struct record_table {
    const char *table; /* "A|B" reads the first that the file has, and columns likewise */
    struct {
        const char *column;
        enum field_type type;
    } fields[MAX_RECORD_FIELDS];
};

/** `records` stays empty if the file lacks the table, or on error. */
bool read_records(struct importer *importer, const struct record_table *description,
                  struct records *records, GError **error);

double real_field(int64_t bits);
