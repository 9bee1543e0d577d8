/*
 * libnspan: open captures, select part of them, run a report, read its tables. See library.md.
 *
 * A function that can fail returns NULL or false and, unless `error` is NULL, stores a one-line
 * message there that the caller frees with nspan_free(). `options` and `progress` may be NULL. Any
 * other NULL is a usage error; a function that cannot fail then gives NULL, 0 or false, or does
 * nothing. Use a trace from one thread at a time. Any threads may read a result at once.
 */
#ifndef NSPAN_H
#define NSPAN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define NSPAN_API __attribute__((visibility("default")))

struct nspan_trace;
struct nspan_result;
struct nspan_table;
struct nspan_progress;
struct ArrowArrayStream; /* of the Arrow C stream interface */

enum nspan_type { NSPAN_NULL, NSPAN_INTEGER, NSPAN_REAL, NSPAN_TEXT };

enum nspan_code {
    NSPAN_OK,
    NSPAN_ERROR_USAGE,       /* the request makes no sense for any capture */
    NSPAN_ERROR_INPUT,       /* the capture cannot be read, or cannot answer this */
    NSPAN_ERROR_NOT_DECODED, /* it may hold the data, in a form that nspan cannot read */
    NSPAN_ERROR_CANCELLED,
};

/**
 * A flag of the command line without its dashes, or an argument of a report: {"time", "1s/2s"}. A
 * switch takes NULL, "true" or "false". A list of options ends with a NULL key.
 */
struct nspan_option {
    const char *key, *value;
};

NSPAN_API const char *nspan_version(void);
NSPAN_API void nspan_free(char *error);

/** Of a message that a function stored in `error`, and not of a copy. NSPAN_OK for NULL. */
NSPAN_API enum nspan_code nspan_error_code(const char *error);

/* Progress. While one call uses it, any thread may ask how far that has come, or cancel it. */

NSPAN_API struct nspan_progress *nspan_progress_create(void);
NSPAN_API void nspan_progress_free(struct nspan_progress *progress);

/** From 0 to 1, of the current pass over a file. A call can make several. */
NSPAN_API double nspan_progress_fraction(struct nspan_progress *progress);

/** That call, and any later one that is given `progress`, fails with NSPAN_ERROR_CANCELLED. */
NSPAN_API void nspan_cancel(struct nspan_progress *progress);

/* Captures. A call that fails or is cancelled leaves the trace usable. */

/** Opens a capture. A report reads what it needs; what it reads without a window is kept. */
NSPAN_API struct nspan_trace *nspan_open(const char *path, char **error);

/**
 * Opens captures and folders, up to a NULL, as the ranks of one run. The options are align,
 * per-rank, keep-going, report-dir, and selection flags as for nspan_select(). Of several files
 * nothing is kept between reports, so memory follows the largest.
 */
NSPAN_API struct nspan_trace *nspan_open_many(const char *const *paths,
                                              const struct nspan_option *options,
                                              struct nspan_progress *progress, char **error);
NSPAN_API void nspan_close(struct nspan_trace *trace);

/** The table "files": the rank, path and shift_ns of each file that counts. */
NSPAN_API struct nspan_result *nspan_files(const struct nspan_trace *trace, char **error);

/** Adds a selection flag. It holds for every later call until nspan_select_all(). */
NSPAN_API bool nspan_select(struct nspan_trace *trace, const char *flag, const char *value,
                            char **error);
NSPAN_API void nspan_select_all(struct nspan_trace *trace);

/*
 * Questions. A selection flag among the options holds for that call alone, in place of the same
 * flag of nspan_select(). A result may outlive the trace.
 */

/** The tables "reports", "columns" and "flags": all that can be asked. The option is report-dir. */
NSPAN_API struct nspan_result *nspan_catalogue(const struct nspan_option *options, char **error);

/**
 * Runs REPORT[:ARGUMENT...]. The options are further arguments, and selection flags. The reports
 * spans, launches, counters and samples have a row for each event.
 */
NSPAN_API struct nspan_result *nspan_report(struct nspan_trace *trace, const char *report,
                                            const struct nspan_option *options,
                                            struct nspan_progress *progress, char **error);

/** The same without options or progress. */
NSPAN_API struct nspan_result *nspan_run(struct nspan_trace *trace, const char *report,
                                         char **error);

/** As `nspan sql`, on each file in turn. The options are scratch, and selection flags. */
NSPAN_API struct nspan_result *nspan_sql(struct nspan_trace *trace, const char *script,
                                         const struct nspan_option *options,
                                         struct nspan_progress *progress, char **error);

/**
 * As `nspan diff`. The options are per-iteration, per, by, class, gate, gate-on, pair, and
 * selection flags. A gate that fails is no error, but a row of the table "gates".
 */
NSPAN_API struct nspan_result *nspan_diff(struct nspan_trace *before, struct nspan_trace *after,
                                          const struct nspan_option *options,
                                          struct nspan_progress *progress, char **error);

/* Results. */

NSPAN_API void nspan_result_free(struct nspan_result *result);

/** Whether it is of a sort that has exactly one table. Otherwise look for tables by name. */
NSPAN_API bool nspan_result_is_one_table(const struct nspan_result *result);

/** False if the file lacks the report's data; a note then says how to capture it. */
NSPAN_API bool nspan_result_is_captured(const struct nspan_result *result);

/**
 * "captured", "not_captured" or "not_decoded": for the table of that name, or with NULL for the
 * report. A table can lack its data while the rest of its report has theirs.
 */
NSPAN_API const char *nspan_result_status(const struct nspan_result *result, const char *table);

/** Likewise: whether some files had the data, while others lacked it or were skipped. */
NSPAN_API bool nspan_result_is_partial(const struct nspan_result *result, const char *table);

/* These return NULL past the last one. What they return lasts as long as the result. */
NSPAN_API const char *nspan_result_note(const struct nspan_result *result, size_t index);
NSPAN_API const struct nspan_table *nspan_result_table(const struct nspan_result *result,
                                                       size_t index);

NSPAN_API const char *nspan_table_name(const struct nspan_table *table);
NSPAN_API size_t nspan_table_rows(const struct nspan_table *table);
NSPAN_API size_t nspan_table_columns(const struct nspan_table *table);

/** Times are in nanoseconds and sizes in bytes, so NVIDIA's titles come without their "(unit)". */
NSPAN_API const char *nspan_column_name(const struct nspan_table *table, size_t column);

/** "text", "id", "address", "count", "duration", "time", "size", "rate", "percent", "real", ... */
NSPAN_API const char *nspan_column_type(const struct nspan_table *table, size_t column);

/** "ns", "B", "B/s", "%", or "" for none. */
NSPAN_API const char *nspan_column_unit(const struct nspan_table *table, size_t column);

/** The column's index; SIZE_MAX if there is none. */
NSPAN_API size_t nspan_column_find(const struct nspan_table *table, const char *name);

/*
 * A cell outside the table is NSPAN_NULL. An integer can be read as a real too; asked for any other
 * type than its own, a cell gives 0 or NULL. Text is valid UTF-8.
 */
NSPAN_API enum nspan_type nspan_cell_type(const struct nspan_table *table, size_t row,
                                          size_t column);
NSPAN_API int64_t nspan_cell_integer(const struct nspan_table *table, size_t row, size_t column);
NSPAN_API double nspan_cell_real(const struct nspan_table *table, size_t row, size_t column);
NSPAN_API const char *nspan_cell_text(const struct nspan_table *table, size_t row, size_t column);

/** The cell for people: "1.23 ms", or text with control characters escaped. Use nspan_free(). */
NSPAN_API char *nspan_cell_label(const struct nspan_table *table, size_t row, size_t column);

/**
 * Fills `stream` with the table as one batch, of int64, float64 and dictionaries of texts. Numbers
 * are not copied. The stream and its arrays may outlive the result. A column that mixes numbers
 * and texts keeps the numbers, and its texts follow as the column NAME_text.
 */
NSPAN_API bool nspan_table_arrow(const struct nspan_table *table, struct ArrowArrayStream *stream,
                                 char **error);

#ifdef __cplusplus
}
#endif

#endif
