/*
 * libnspan: open a capture, select part of it, run a report, read its tables.
 *
 * A function that can fail returns NULL or false and, unless `error` is NULL, stores a one-line
 * message there that the caller frees with nspan_free(). Use a trace from one thread at a time.
 * Closing or freeing NULL does nothing.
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

enum nspan_type { NSPAN_NULL, NSPAN_INTEGER, NSPAN_REAL, NSPAN_TEXT };

NSPAN_API const char *nspan_version(void);
NSPAN_API void nspan_free(char *error);

/** Opens a capture. A report reads what it needs; what it reads without a window is kept. */
NSPAN_API struct nspan_trace *nspan_open(const char *path, char **error);
NSPAN_API void nspan_close(struct nspan_trace *trace);

/**
 * Adds a selection flag of the command line, without its dashes: ("time", "1s/2s"). `value` is NULL
 * for a switch. It holds for every later report, until nspan_select_all().
 */
NSPAN_API bool nspan_select(struct nspan_trace *trace, const char *flag, const char *value,
                            char **error);
NSPAN_API void nspan_select_all(struct nspan_trace *trace);

/** Runs REPORT[:ARGUMENT...], as `nspan reports` lists them. The result may outlive the trace. */
NSPAN_API struct nspan_result *nspan_run(struct nspan_trace *trace, const char *report,
                                         char **error);
NSPAN_API void nspan_result_free(struct nspan_result *result);

/** False if the file lacks the report's data; a note then says how to capture it. */
NSPAN_API bool nspan_result_is_captured(const struct nspan_result *result);

/**
 * "captured", "not_captured" or "not_decoded": for the table of that name, or with NULL for the
 * report. A table can lack its data while the rest of its report has theirs.
 */
NSPAN_API const char *nspan_result_status(const struct nspan_result *result, const char *table);

/* These return NULL past the last one. What they return lasts as long as the result. */
NSPAN_API const char *nspan_result_note(const struct nspan_result *result, size_t index);
NSPAN_API const struct nspan_table *nspan_result_table(const struct nspan_result *result,
                                                       size_t index);

NSPAN_API const char *nspan_table_name(const struct nspan_table *table);
NSPAN_API size_t nspan_table_rows(const struct nspan_table *table);
NSPAN_API size_t nspan_table_columns(const struct nspan_table *table);

/** Times are in nanoseconds and sizes in bytes, so NVIDIA's titles come without their "(unit)". */
NSPAN_API const char *nspan_column_name(const struct nspan_table *table, size_t column);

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

#ifdef __cplusplus
}
#endif

#endif
