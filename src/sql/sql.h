/* SQL over the export's own tables and over the model. */
#pragma once

#include "reports/report.h"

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
bool sql_run(struct run *run, const struct sql_script *script, GError **error);

/** For a report that calls sql_run(): only SQLite knows which tables a script reads. */
void declare_sql(struct needs *needs, const struct query *query);

/** Runs its argument `script`, with `scratch` on a copy. It is in no registry. */
extern const struct report script_report;

/** True if the text is at most one statement. */
bool sql_is_single(const char *text);
