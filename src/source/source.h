/*
 * A source turns a file's bytes into batches of columns under the table and column names of the
 * Nsight Systems export. It does not know what they mean. Error messages leave out the file's
 * name; whoever opened the file adds it.
 */
#pragma once

#include "base/input.h"

enum value_type { VALUE_NULL, VALUE_INTEGER, VALUE_REAL, VALUE_TEXT, VALUE_BLOB };

union value {
    int64_t integer; /* 0 for NULL */
    double real;
    const char *bytes; /* text or blob: not terminated, and not always valid UTF-8 */
};

struct batch_column {
    uint8_t *type; /* enum value_type */
    union value *value;
    uint32_t *size; /* set for text and blobs only */
};

enum { MAX_SCAN_COLUMNS = 64 };

/** Samples of one type that each hold all its metrics. They stand for a row for each of those. */
struct packed_samples {
    int64_t type_id;
    size_t metric_count, count, capacity;
    int64_t *times;
    void (*read)(const struct packed_samples *samples, size_t metric_id, double *values);

    /* For `read`. */
    const void *layout;
    const uint8_t **data;
};

/** Consecutive rows of a table. The consumer may overwrite them; they last for one callback. */
struct batch {
    size_t sequence; /* a table's batches count from 0 without gaps; some may be empty */
    size_t count;
    struct batch_column columns[MAX_SCAN_COLUMNS]; /* in the order that the scan named them */
    size_t capacity, column_count;
    struct packed_samples *packed; /* in place of rows, for a scan that `takes_packed` */
    size_t packed_count;
};

/** Makes room for `rows` rows of `columns` columns. The contents are lost if it has to grow. */
void batch_reserve(struct batch *batch, size_t columns, size_t rows);
void batch_set_null(struct batch *batch, size_t column);
void batch_deinit(struct batch *batch);

struct source_table {
    char *name;
    size_t column_count;
    char **columns;
    char **types; /* as declared in SQL */
    bool is_view;
};

/** The column's position, or -1. Case is ignored, as in SQL. */
int source_table_column(const struct source_table *table, const char *name);

struct scan {
    const struct source_table *table;
    size_t column_count;
    const char *columns[MAX_SCAN_COLUMNS]; /* distinct; one that the table lacks reads as NULL */

    /** Called from several threads and in any order. See parallel_task for `worker`. */
    bool (*consume)(void *context, unsigned worker, struct batch *batch, GError **error);
    void *context;

    /** Optional. If it is false for a batch, the source may leave that unread and hand it over
     * empty. */
    bool (*needs_batch)(void *context, size_t sequence);

    bool takes_packed;
    size_t expected_rows; /* set by the source before the first batch; 0 if it cannot tell */
};

/** A table's batches hold the same rows in every scan, whatever its columns. */
static inline bool scan_needs_batch(const struct scan *scan, size_t sequence)
{
    return !scan->needs_batch || scan->needs_batch(scan->context, sequence);
}

struct source;

/** Receives one line for `nspan info`. A warning is also shown by every other command. */
typedef void source_remark(void *context, bool is_warning, const char *topic, const char *text);

/** Receives a family of events that are not decoded, such as "OpenACC". */
typedef void source_undecoded(void *context, uint64_t count, const char *what);

struct source_methods {
    /** Several tables at once, so that a format that mixes them is decoded only once. */
    bool (*scan)(struct source *source, struct scan *const *scans, size_t count, GError **error);

    /**
     * What the source knows about the file beyond its tables. With `thorough` it may read the
     * whole file, to count what it cannot decode. Optional.
     */
    bool (*describe)(struct source *source, bool thorough, source_remark *remark, void *context,
                     GError **error);

    /** True if the file may hold rows of this export table that are not decoded. Optional. */
    bool (*leaves_undecoded)(struct source *source, const char *table);

    /** Leaves out mere bookkeeping. Optional. */
    bool (*list_undecoded)(struct source *source, source_undecoded *receive, void *context,
                           GError **error);

    /** Frees what the implementation added to the struct. */
    void (*deinit)(struct source *source);
};

/** An implementation makes this the first member of its own struct. */
struct source {
    const struct source_methods *methods;
    const struct input *input; /* borrowed */
    const char *format;        /* "Nsight Systems SQLite export" */
    const char *reader;        /* "page scanner" */
    bool skips_unread;         /* a batch that is not needed costs nothing, even in a first pass */
    GPtrArray *tables;         /* of struct source_table; a table may be empty */
};

void source_init(struct source *source, const struct source_methods *methods,
                 const struct input *input);
void source_destroy(struct source *source);
DEFINE_GUARD(source, source_destroy)

struct source_table *source_add_table(struct source *source, const char *name);
void source_table_add_column(struct source_table *table, const char *name, const char *type);

/** NULL if there is none. Case is ignored. */
const struct source_table *source_find_table(const struct source *source, const char *name);

bool source_scan(struct source *source, struct scan *const *scans, size_t count, GError **error);
