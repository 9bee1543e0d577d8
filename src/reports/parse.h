/* Queries as people type them: NAME[:ARGUMENT[=VALUE]...], alone or in a list between commas. */
#pragma once

#include "reports/registry.h"

/*
 * A value that is text keeps a colon unless an argument of the report follows it, and a comma
 * unless a report's name does. A backslash before either keeps it anyway. `extra` is as for
 * report_find().
 */

struct query *query_parse(const char *text, const GPtrArray *extra, GError **error);

/** Appends a struct query for each item of the list. Empty items are left out. */
bool query_parse_list(const char *text, const GPtrArray *extra, GPtrArray *queries, GError **error);
