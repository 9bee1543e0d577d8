/* A report is a function from a selection to tables, and a row in its family's list. */
#pragma once

#include "select/selection.h"
#include "table/result.h"

struct query;

struct run {
    const struct query *query;
    struct trace *trace;
    struct selection *selection;
    struct result *result;
};

struct report {
    const char *name;
    const char *summary; /* one line */

    /** Returns false with ERROR_NOT_CAPTURED if the file lacks its data; see run_require(). */
    bool (*run)(struct run *run, GError **error);

    /** What it returns; also the help. Several tables follow one another up to a NULL name. */
    const struct table_spec *table;
    const void *data; /* for `run` */
    const char *
        arguments; /* between spaces: "base" is a switch, "rows=N" takes a value, "*" is anything */
    const char *aliases; /* between spaces */
    const char *help;
    enum reach reach;
    bool is_unlisted; /* a step of some command, not for `nspan reports` */
    bool has_several_tables;

    /** If set, called before `run` to announce what that will load. It has no result yet. */
    void (*want)(struct run *run);

    /** If set, turns the finished tables of all files into the ones that users see. */
    bool (*conclude)(const struct query *query, const struct result *partial, struct result *result,
                     GError **error);
};

/** A report with its arguments. */
struct query {
    const struct report *report;
    char *text;            /* as typed: "cuda_gpu_kern_sum:base" */
    GHashTable *arguments; /* text to text; "" for a switch */
    size_t limit;          /* rows that the caller will use; SIZE_MAX for all, 0 if not stated */
    bool is_optional;      /* says nothing if its data was not captured */
};

struct query *query_create(const struct report *report);
void query_destroy(struct query *query);
DEFINE_GUARD(query, query_destroy)

/** Fails unless the report takes that argument. `value` is NULL for a switch. */
bool query_set(struct query *query, const char *name, const char *value, GError **error);

/** NULL if it was not given. */
const char *query_argument(const struct query *query, const char *name);

/* These leave `*value` alone if the argument was not given. */
bool query_integer(const struct query *query, const char *name, int64_t least, int64_t *value,
                   GError **error);
bool query_duration(const struct query *query, const char *name, int64_t *value, GError **error);

/** How many rows to compute: `rows=`, else the caller's limit, else `usual`. SIZE_MAX for all. */
bool query_rows(const struct query *query, size_t usual, size_t *rows, GError **error);

/** Adds the report's first table. */
struct table *run_table(struct run *run);

/** Fails with ERROR_NOT_CAPTURED, naming the flag to profile with, unless one of the kinds has
 * spans. */
bool run_require(struct run *run, uint64_t kinds, GError **error);

/** For reports on idle time: says so if the trace is Nsight Compute's results laid end to end. */
void note_profiled_apart(struct trace *trace, struct result *result);

/** The same failure for something that is not a kind. `what` is plural: "CPU samples". */
bool run_lacks(struct run *run, enum trace_part part, const char *what, const char *flag,
               GError **error);

static inline struct cell string_cell(const struct run *run, int64_t string)
{
    return string == NO_VALUE || string == 0 ? NULL_CELL
                                             : text_cell(trace_text(run->trace, string));
}

/** An empty cell for an empty text. */
static inline struct cell name_cell(const char *name)
{
    return text_cell(*name ? name : NULL);
}

/** run_query() does this itself. Doing it for several queries first lets one pass load them all. */
void announce_query(const struct query *query, struct selection *selection);

/** Adds one file's unfinished tables and notes to `result`. What was not captured is only a note.
 */
bool run_query(const struct query *query, struct selection *selection, struct result *result,
               GError **error);

/** Notes a clamped window, the file's warnings and skipped rows. run_query() does it for reports.
 */
void add_reader_notes(const struct selection *selection, struct result *result);

/** Finishes and concludes the result of run_query(), or of merging several; may replace it. */
bool conclude_query(const struct query *query, struct result **result, GError **error);

/** Both steps, for one file. NULL on error. */
struct result *answer_query(const struct query *query, struct selection *selection, GError **error);

/** Calls `describe` with a line for each sort of row that loading has skipped or repaired so far.
 */
void describe_flaws(const struct trace *trace,
                    void (*describe)(void *context, const struct spans *spans, size_t count,
                                     const char *what),
                    void *context);
