/* Cells and column titles as text. */
#pragma once

#include "output/format.h"
#include "table/table.h"

/** How one table is shown. */
struct style {
    const struct format *format;
    unsigned table_flags;
    bool is_readable;    /* "1.23 ms" rather than exact numbers */
    bool has_separators; /* "1,234" */
    bool is_for_people;
};

struct style style_of(const struct format *format, const struct table *table, bool is_terminal);

void render_title(GString *out, const struct style *style, const struct column *column);

/** Appends a cell that holds a number. */
void render_number(GString *out, const struct style *style, const struct column *column,
                   struct cell cell);

/** Appends `text` as a JSON string, quotes included. */
void append_json_string(GString *out, const char *text);

/** Appends `text` so that HTML shows it as it is. */
void append_html(GString *out, const char *text);

/** The same within an element. `attributes` is markup: empty, or with a space before each. */
void append_html_element(GString *out, const char *tag, const char *attributes, const char *text);
