/* What reports return: tables of typed columns, which merge across files by their description. */
#pragma once

#include "base/keys.h"
#include "table/values.h"

enum column_type {
    COLUMN_TEXT,
    COLUMN_ID,      /* a number that names something */
    COLUMN_ADDRESS, /* shown in hexadecimal */
    COLUMN_COUNT,
    COLUMN_DURATION,
    COLUMN_TIME,
    COLUMN_BYTES,
    COLUMN_RATE, /* bytes per second */
    COLUMN_PERCENT,
    COLUMN_REAL,
    COLUMN_JSON,  /* text that holds a JSON value */
    COLUMN_STRIP, /* text of the digits 0 to 8: how full each slice of time is */
    COLUMN_ANY,   /* of a user's query: each cell has its own type */
};

/** How a column's cells come about when a grouped table has several rows with the same keys. */
enum fold {
    FOLD_KEY,
    FOLD_SUM, /* also merges distributions */
    FOLD_MIN,
    FOLD_MAX,
    FOLD_BITS, /* the union of sets that are held as bits */

    /* From here on they are computed at the end, and table_add() is not given them. */
    FOLD_SHARE, /* `of` as a percentage of its own, or `per`'s, sum over the rows */
    FOLD_RATIO, /* `of` / `per`; as a percentage or per second if the column's type says so */
    FOLD_COUNT, /* this and the rest are statistics of the distribution in `of` */
    FOLD_TOTAL,
    FOLD_MEAN,
    FOLD_MEDIAN,
    FOLD_LEAST,
    FOLD_MOST,
    FOLD_DEVIATION,
};

enum column_flag {
    HIDDEN = 1,         /* only feeds other columns */
    MACHINES_ONLY = 2,  /* left out of the formats for people */
    WITH_BAR = 4,       /* a terminal draws the percentage too */
    OPTIONAL = 8,       /* people do not see it when it is empty */
    INDENTED = 16,      /* people see it indented by the row's `depth` */
    UNCUT = 32,         /* never shortened or wrapped to fit */
    PARAGRAPH = 64,     /* in a TABLE_LIST, it gets lines of its own */
    SIGNED = 128,       /* people see a + before a positive number */
    KERNEL_NAME = 256,  /* people see short_kernel_name() of it */
    HIDES_ZEROS = 512,  /* people do not see it when all its numbers are 0 */
    FILE_NUMBER = 1024, /* a rank that is titled "file" for people */
};

struct column {
    const char *name;
    enum column_type type;
    const char *help;
    enum fold fold;
    const char *of, *per; /* names of other columns */
    unsigned flags;
};

enum table_flag {
    TABLE_GROUPED = 1,  /* rows with equal keys become one */
    TABLE_STREAMED = 2, /* rows may go straight to the output; no column is computed or hidden */
    TABLE_NVIDIA = 4,   /* NVIDIA's titles, which get their unit appended, and its rounding */
    TABLE_RANKED = 8,   /* the first rows matter most, so a terminal shows only a screenful */
    TABLE_QUIET = 16,   /* people do not see it when it is empty */
    TABLE_LIST = 32,    /* people see each row as a paragraph */
    TABLE_WHOLE_BYTES = 64, /* NVIDIA gives its sizes in B, not MB */
    TABLE_HEADLESS = 128,   /* its rows explain themselves, so people see no column titles */
    TABLE_VERBATIM = 256,   /* a user named the columns */
    TABLE_WHOLE = 512,      /* --limit does not cut it */
    TABLE_REPLACED = 1024,  /* people never see it, as another table tells them the same */
    TABLE_MINOR = 2048,     /* not worth its lines on a screen; of many files, all must say so */
    TABLE_SPACED = 4096,    /* in a TABLE_LIST, an empty line parts the rows */
    TABLE_LATER = 8192,     /* programs get it after the released tables, which keep their places */
};

struct table_spec {
    const char *name;             /* the key in JSON; a report's only table may leave it NULL */
    const char *title;            /* for people */
    const char *caption;          /* says what the percentages are percentages of */
    const struct column *columns; /* up to one whose name is NULL */
    unsigned flags;
    const char *order; /* column names between commas; '-' before one sorts it downwards */
    size_t top;        /* how many rows to keep; 0 for all */
    size_t brief;      /* how many of those are worth their lines on a screen; 0 for all */
};

struct table;

/** Receives finished rows. */
struct sink {
    /** A table with the same name as the last one continues it. */
    void (*begin_table)(struct sink *sink, const struct table *table);

    /** One cell for each column. False if no more rows of this table are wanted. */
    bool (*add_row)(struct sink *sink, const struct cell *cells);
};

struct table {
    struct table_spec spec; /* its texts are copies */
    struct strings *texts;  /* borrowed; holds those and the texts of the rows */
    size_t column_count, row_count;
    size_t left_out; /* rows beyond the top, as far as they were counted */
    size_t
        unmade; /* rows that tie with the last that is asked for; the viewer counts them as its */
    struct column *columns;
    struct column_values *values; /* by column */
    struct keys groups;

    bool has_rank; /* the first column was added to tell files apart */
    int64_t rank;  /* what table_add() puts there */

    bool is_streaming;   /* its rows went to a sink, so it is empty */
    struct sink *stream; /* where table_add() sends them */
};

/** Unless `rank` is NO_VALUE, a column for it comes first. `texts` must outlive the table. */
struct table *table_create(const struct table_spec *spec, struct strings *texts, int64_t rank);
void table_destroy(struct table *table);

/** `cells` has one for each column that is not computed. False once no more rows are wanted. */
bool table_add(struct table *table, const struct cell *cells);

#define TABLE_ADD(table, ...) table_add(table, (const struct cell[]){__VA_ARGS__})

/** Takes one cell for every column, and any distribution among them. */
void table_insert(struct table *table, const struct cell *cells);

/** The column must exist. */
size_t table_column(const struct table *table, const char *name);

/** Equal texts of one pool have the same address. */
static inline struct cell table_cell(const struct table *table, size_t row, size_t column)
{
    return column_values_cell(&table->values[column], row, table->texts);
}

struct cell table_get(const struct table *table, size_t row, const char *name);
void table_set(struct table *table, size_t row, size_t column, struct cell cell);

/** Fills a cell for each column, and returns `cells`. */
struct cell *table_read_row(const struct table *table, size_t row, struct cell *cells);

/** Sends its rows until the sink wants no more. */
void table_send(const struct table *table, struct sink *sink);

void table_set_caption(struct table *table, const char *format, ...) G_GNUC_PRINTF(2, 3);

/** Frees a column's values, and the distributions among them. */
void table_clear_column(struct table *table, size_t column);
