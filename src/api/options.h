/* The options of a public function, checked and sorted into its own and the selection's. */
#pragma once

#include "nspan.h"
#include "select/selector.h"

/** Names and values in the order given. A switch that is on has "", and one that is off is gone. */
struct flag_values {
    GPtrArray *names, *values;
};

struct flag_values flag_values_init(void);
struct flag_values flag_values_copy(const struct flag_values *flags);
void flag_values_deinit(struct flag_values *flags);

/** The first value, or NULL. */
const char *flag_values_get(const struct flag_values *flags, const char *name);

/**
 * `declared` are the caller's own options, as a report declares its arguments; a value that ends
 * in "..." may repeat too. Each flag that goes into `selection` replaces those of its name that are
 * there. Without a `selection`, such a flag is an error. Messages name the caller `who`.
 */
bool sort_options(const struct nspan_option *options, const char *who, const char *declared,
                  struct flag_values *own, struct flag_values *selection, GError **error);

/** Adds one selection flag to those that are there. */
bool add_selection_flag(struct flag_values *selection, const char *flag, const char *value,
                        GError **error);

/** Or NULL. */
struct selector *selector_of(const struct flag_values *selection, GError **error);

/** The users' reports in each report-dir of `own`, and in NSPAN_REPORT_PATH. NULL on error. */
GPtrArray *user_reports_of(const struct flag_values *own, GError **error);
