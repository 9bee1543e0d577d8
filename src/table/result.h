/* Everything that one report has to say: tables and notes. */
#pragma once

#include "table/table.h"

/** Whether there was data for a report or a table. Of several files, the first of these counts. */
enum status { STATUS_CAPTURED, STATUS_NOT_DECODED, STATUS_NOT_CAPTURED, STATUS_FAILED };

struct standing {
    enum status status;
    bool is_partial; /* captured, but not in every file */
};

struct result {
    GPtrArray *tables; /* of struct table */
    GPtrArray *notes;  /* of texts */
    struct strings *texts;
    struct sink *stream; /* if set, streamed tables go there at once and stay empty */
    int64_t rank;        /* of the file, if it is one of many; otherwise NO_VALUE */
    bool is_of_profiles; /* its files are not the ranks of one timeline */
    bool per_rank;       /* grouped tables keep the files apart too */
    bool is_captured;    /* some file had what the report needs */
    GError *failure; /* why the report could not run, which leaves the others to go on; or NULL */

    /* Sets with a bit for each status that some file had; see result_standing(). */
    unsigned statuses;
    GHashTable *table_statuses; /* by name, for the tables that can lack data on their own */
};

struct result *result_create(void);
void result_destroy(struct result *result);
DEFINE_GUARD(result, result_destroy)

struct table *result_add_table(struct result *result, const struct table_spec *spec);

/** Or NULL. */
struct table *result_table(const struct result *result, const char *name);

/** In the order for programs, which has each TABLE_LATER after the rest. NULL past the last. */
struct table *result_table_at(const struct result *result, size_t index);

/** Adds a line for the reader, unless it is there already. */
void result_note(struct result *result, const char *format, ...) G_GNUC_PRINTF(2, 3);

/** "not_captured" */
const char *status_name(enum status status);

/** Of a report that ended with `cause`, which is NULL for success. */
enum status status_of(const GError *cause);

/** Adds a set of statuses, for the table of that name or, with NULL, for the whole report. */
void result_add_statuses(struct result *result, const char *table, unsigned statuses);

static inline void result_add_status(struct result *result, const char *table, enum status status)
{
    result_add_statuses(result, table, 1U << status);
}

/** Adds all the statuses of `part`. */
void result_merge_statuses(struct result *result, const struct result *part);

/** Of that table or, with NULL, of the report. A result without any status counts as captured. */
struct standing result_standing(const struct result *result, const char *table);

/** A copy that lasts as long as the result. NULL stays NULL. */
const char *result_keep(struct result *result, const char *text);

/** Moves the unfinished rows of `part` in. Memory then follows the groups, not the values. */
void result_merge(struct result *result, struct result *part);

bool result_finish(struct result *result, GError **error);

/** Sends the rows of a finished result. */
void result_send(const struct result *result, bool is_for_people, struct sink *sink);
