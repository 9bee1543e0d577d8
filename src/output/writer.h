/* Writes tables in any format as their rows arrive. */
#pragma once

#include "output/render.h"
#include "table/result.h"

#include <jansson.h>
#include <stdio.h>

struct writer_options {
    struct format format;
    bool has_several_tables; /* JSON is then an object, and other formats name each table */
    size_t limit; /* rows of each table; SIZE_MAX for all, 0 for a screenful on a terminal */
    bool is_terminal, has_colour;
    size_t width;    /* of the terminal */
    bool has_status; /* for JSON and JSON Lines with several tables; see writer_finish() */
};

struct grid;

struct writer {
    struct sink sink;
    struct writer_options options;
    FILE *file;
    GString *pending; /* not yet written */
    int failure;      /* the errno of the first failed write */

    const char *section; /* see writer_set_section() */
    bool section_has_several;
    size_t table_count;

    /* The current table. Its description is a copy, as the table may not last. */
    struct result *copies;
    struct table *table;
    char *key;
    struct style style;
    GPtrArray *titles;
    size_t rows, row_limit;
    bool was_cut;
    struct grid *grid; /* for the formats for people */
};

/** Options for `file`, with what it can tell about a terminal. It respects NO_COLOR and COLUMNS. */
struct writer_options writer_options_for(FILE *file, const struct format *format);

/** With a NULL `file` the output stays in `pending`. */
struct writer *writer_create(FILE *file, const struct writer_options *options);
void writer_destroy(struct writer *writer);
DEFINE_GUARD(writer, writer_destroy)

/** For several reports in one output: the next tables belong to this one, and are named after it.
 */
void writer_set_section(struct writer *writer, const char *name, bool has_several_tables);

/** Writes all that is pending of the current table. */
void writer_end_table(struct writer *writer);

/** Adds notes (texts) after the tables, if the format is a document for people. */
void writer_add_notes(struct writer *writer, const GPtrArray *notes);

/** The name under which a table of the current section is written. The caller frees it. */
char *writer_key(const struct writer *writer, const struct table *table);

/**
 * Ends the document: with `has_status`, by the members of that object. Returns 0, or the errno of a
 * write that failed.
 */
int writer_finish(struct writer *writer, const json_t *status);

/* Formats for programs; records.c. */
void records_begin(struct writer *writer);
void records_add(struct writer *writer, const struct cell *cells);
void records_end(struct writer *writer);

/* Formats for people; grid.c. */
void grid_begin(struct writer *writer);
void grid_add(struct writer *writer, const struct cell *cells);
void grid_end(struct writer *writer);

/** A paragraph of a document; paint_markup.c. */
void append_note(GString *out, enum format_type type, const char *note);

/** Starts an HTML document with the style of its tables, and leaves the head open. */
void begin_html_document(GString *out, const char *title);
