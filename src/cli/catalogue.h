/* Describes the reports, rules and formats. A `name` of "" lists them and "ALL" describes each. */
#pragma once

#include "cli/command.h"

bool describe_reports(const struct invocation *invocation, const char *name, const GPtrArray *extra,
                      GError **error);
bool describe_rules(const char *name, GError **error);
bool describe_formats(const char *name, GError **error);

/** Prints `text` as a paragraph that starts at column `used`, with later lines at `indent`. */
void print_wrapped(const char *text, size_t used, size_t indent);

/** A term, and its explanation in a column of its own. */
void print_entry(const char *term, const char *explanation, size_t column);
