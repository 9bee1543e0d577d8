/* SQL over the export's own tables and over the model. */
#pragma once

#include "reports/report.h"

#include <sqlite3.h>

struct sql_script {
    const char *text;
    bool on_scratch_copy;   /* it may then change the tables */
    GHashTable *parameters; /* name to text, for :name; may be NULL */
    const char *table_name; /* for its first result */
};

/**
 * Adds a table for each statement that returns columns. Lines that start with a dot, which are
 * meant for the sqlite3 shell, are skipped. :start and :end are the window's ends.
 */
bool sql_run(struct selection *selection, const struct sql_script *script, struct result *result,
             GError **error);

/** True if the text is at most one statement. */
bool sql_is_single(const char *text);

/** Adds the virtual tables spans, launches, counters, samples and frames. */
void sql_add_model(sqlite3 *database, struct selection *selection);

/** Adds pid(), tid() and active(). */
void sql_add_functions(sqlite3 *database, struct selection *selection);

/** A table whose columns a user named. Names are made distinct; a suffix such as _ns gives the
 * unit. */
struct table *add_user_table(struct result *result, const char *name, const char *const *columns,
                             size_t count);
