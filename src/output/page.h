#pragma once

#include "table/result.h"

struct page_contents {
    const char *title;
    const GPtrArray *flags; /* the words of the selection */
    const GPtrArray *notes; /* texts, the most important first */

    /* The finished results of "summary", "busy_series", "analyze" and "why", which may be NULL. */
    const struct result *summary, *series, *findings, *why;

    const struct table *shifts; /* of the ranks' clocks; NULL unless they were aligned */
};

/** One HTML page with no scripts and no outside resources. */
GString *render_page(const struct page_contents *page);
