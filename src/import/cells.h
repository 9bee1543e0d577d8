/* Reads a batch's values as the model's integers and strings. */
#pragma once

#include "import/importer.h"

#define NO_STRING UINT32_MAX

/** The scan's slot for the first of `names`, "a|b", that the table has; or -1. */
int scan_add_column(struct scan *scan, const char *names);

/** Makes every value an integer, in place: NO_VALUE where it is no number. */
const int64_t *column_integers(const struct batch_column *column, size_t count);

/** NaN if the value is no number. */
double cell_real(const struct batch_column *column, size_t row);

/** `texts` is the importer's `strings` or `call_names`. NO_STRING if the id is not in the file. */
uint32_t importer_find_string(const struct importer *importer, const uint32_t *texts, int64_t id);

/** Text, or the id of a text. NO_STRING if it is neither. */
static inline uint32_t cell_string(const struct importer *importer, const uint32_t *texts,
                                   const struct batch_column *column, size_t row)
{
    if (column->type[row] == VALUE_INTEGER) {
        uint64_t id = column->value[row].integer;
        return id < importer->string_count && importer->string_ids[id] == (int64_t)id
                   ? texts[id]
                   : importer_find_string(importer, texts, (int64_t)id);
    }
    if (column->type[row] >= VALUE_TEXT)
        return strings_intern(importer->trace->strings, column->value[row].bytes,
                              column->size[row]);
    if (column->type[row] == VALUE_REAL && column->value[row].real >= 0 &&
        column->value[row].real < 1e15)
        return importer_find_string(importer, texts, (int64_t)column->value[row].real);
    return NO_STRING;
}

/** Sets `error` for a timestamp beyond MAX_TIME, and returns false. */
bool refuse_time(const struct source_table *table, int64_t time, GError **error);
