/* Reads a batch's values as the model's integers and strings. */
#pragma once

#include "import/nsys/importer.h"

#define NO_STRING UINT32_MAX

/** The scan's slot for the first of `names`, "a|b", that the table has; or -1. */
int scan_add_column(struct scan *scan, const char *names);

/** Makes every value an integer, in place: NO_VALUE where it is no number. */
const int64_t *column_integers(const struct batch_column *column, size_t count);

/** column_integers() of a slot, or NULL for a column that the table lacks. */
static inline const int64_t *slot_integers(const struct batch *batch, int slot)
{
    return slot < 0 ? NULL : column_integers(&batch->columns[slot], batch->count);
}

/** One of slot_integers(): NO_VALUE where the table lacks the column. */
static inline int64_t value_at(const int64_t *column, size_t row)
{
    return column ? column[row] : NO_VALUE;
}

/** NO_VALUE if the value is no number. */
int64_t cell_integer(const struct batch_column *column, size_t row);

/** NaN if the value is no number. */
double cell_real(const struct batch_column *column, size_t row);

/** NO_STRING if the id is not in the file. With `is_call`, an API version suffix is dropped. */
static inline uint32_t file_string(const struct importer *importer, int64_t id, bool is_call)
{
    const struct file_string *string = (uint64_t)id < importer->direct_count
                                           ? &importer->direct[id]
                                           : keys_lookup(&importer->scattered, &id);
    return (!string ? 0 : is_call ? string->call_name : string->text) - 1;
}

/** Text, or the id of a text. NO_STRING if it is neither. */
static inline uint32_t cell_string(const struct importer *importer,
                                   const struct batch_column *column, size_t row, bool is_call)
{
    if (column->type[row] == VALUE_INTEGER)
        return file_string(importer, column->value[row].integer, is_call);
    if (column->type[row] >= VALUE_TEXT)
        return strings_intern(importer->trace->strings, column->value[row].bytes,
                              column->size[row]);
    if (column->type[row] == VALUE_REAL && column->value[row].real >= 0 &&
        column->value[row].real < 1e15)
        return file_string(importer, (int64_t)column->value[row].real, is_call);
    return NO_STRING;
}

/** True if all `count` values have that type. */
bool column_has_only(const struct batch_column *column, size_t count, enum value_type type);

/** Sets `error` for a timestamp beyond MAX_TIME, and returns false. */
bool refuse_time(const struct source_table *table, int64_t time, GError **error);
