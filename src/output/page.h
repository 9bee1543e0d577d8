#pragma once

#include "table/result.h"

/**
 * One HTML page with no scripts and no outside resources, from the finished results of the
 * "summary", "busy_series", "analyze" and "why" reports. The last may be NULL.
 */
GString *render_page(const char *title, const struct result *summary, const struct result *series,
                     const struct result *findings, const struct result *why);
