/* Reads any table into records, by a description of its columns. */
#pragma once

#include "import/nsys/gather.h"
#include "import/nsys/importer.h"

enum field_type {
    FIELD_INTEGER,
    FIELD_TIME, /* a row without one is skipped and counted */
    FIELD_PID,
    FIELD_LOCAL_PID, /* a bare pid, on the machine that the row's hwId and vmId name */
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

struct record_reader {
    struct importer *importer;
    const struct record_table *description;
    struct scan scan; /* for the caller to run, unless its table is NULL as the file lacks it */
    int slots[MAX_RECORD_FIELDS];
    int hardware_slot, vm_slot; /* for a FIELD_LOCAL_PID */
    struct gather gather;
};

/** A FIELD_STRING that holds ids needs import_strings() first. */
struct record_reader *record_reader_create(struct importer *importer,
                                           const struct record_table *description);
void record_reader_destroy(struct record_reader *reader);
DEFINE_GUARD(record_reader, record_reader_destroy)

/** After the scan has succeeded: keeps the rows for the next read_records() of that description. */
void record_reader_keep(struct record_reader *reader);

/** `records` stays empty if the file lacks the table, or on error. */
bool read_records(struct importer *importer, const struct record_table *description,
                  struct records *records, GError **error);
