/* The kernel page, as trees of elements (output/elements.h). web/kernels.css has its style. */
#pragma once

#include "base/units.h"
#include "reports/kernel/page.h"

#include <jansson.h>

/** "0_3": how a link, "#launch=0_3", names result 3 of the first file. */
struct label launch_key(size_t file, int64_t number);

/** Which launches a link can lead to. */
struct page_reach {
    /* The launch_key() of each launch that a document has; NULL in the viewer, which has all. */
    GHashTable *launches;
};

/** Adds one file's kernels to the list, from its result of `kernel_list`. `title` may be NULL. */
void add_kernel_list(json_t *list, const struct result *result, size_t file, const char *title,
                     const struct page_reach *reach);

/** An article with all about one launch. */
json_t *launch_article(const struct launch_answers *answers, const struct page_reach *reach);

/* Parts of that; kernel_page_tables.c. */

/** NULL for an empty cell. */
static inline const char *text_at(const struct table *table, size_t row, const char *column)
{
    struct cell cell = table_get(table, row, column);
    return cell.type == CELL_TEXT ? cell.text : NULL;
}

/** Adds a section with that heading, and returns it. */
json_t *add_card(json_t *parent, const char *class, const char *title);

/** Adds a text, unless it is NULL, in which `code` and the addresses of NVIDIA's documentation
 * stand out. */
void add_prose(json_t *parent, const char *class, const char *text);

/** Adds a note, which starts in lower case, as a sentence. */
void add_remark(json_t *parent, const char *note);

/** Adds a bar that is full at 100. */
void add_bar(json_t *parent, const char *class, double percent);

void add_advice_card(json_t *article, const struct table *advice);
void add_lines_card(json_t *article, const struct result *lines);
void add_sections_card(json_t *article, const struct result *details);
