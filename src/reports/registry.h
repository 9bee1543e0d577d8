/* Every report by name. Help, `nspan reports`, completion and the viewer all read this. */
#pragma once

#include "reports/report.h"

/** The `index`th built-in report; NULL past the last. */
const struct report *report_at(size_t index);

/** By name or older name. `extra` lists further reports (struct report), and may be NULL. */
const struct report *report_find(const char *name, const GPtrArray *extra, GError **error);

/** The viewer's tabs (struct tab), in their order. */
GPtrArray *report_tabs(void);

/** What `nspan stats` runs when no report is named; ends with NULL. */
extern const char *const default_reports[];
