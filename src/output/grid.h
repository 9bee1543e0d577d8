/* What the formats for people share: rows as text, held back until the layout is known. */
#pragma once

#include "output/writer.h"

struct grid_column {
    size_t index; /* in the table */
    const struct column *column;
    const char *title;
    size_t width;
    bool is_right_aligned, has_bar, is_cut;
};

struct grid {
    size_t painted;  /* rows, for a painter that parts them */
    GPtrArray *held; /* rows: each a NULL-ended array with a text for each of the table's columns */
    bool is_laid_out;
    size_t count;
    struct grid_column columns[];
};

/** One way to draw a grid. Each function appends to `writer->pending`. */
struct painter {
    void (*begin)(struct writer *writer, bool has_rows);
    void (*row)(struct writer *writer, char *const *texts);
    void (*end)(struct writer *writer);
};

extern const struct painter text_painter, markdown_painter, html_painter;

/** Appends the digits of a COLUMN_STRIP as `width` block characters. */
void append_strip(GString *out, const char *digits, size_t width);

/** Appends `text`, ending it in an ellipsis if it is wider than `width`. Returns its width. */
size_t append_fitted(GString *out, const char *text, size_t width);

/** The line under a table that was cut, or NULL. */
const char *grid_footnote(const struct writer *writer);
