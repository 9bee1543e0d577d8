#include "import/nsys/values.h"

#include "base/units.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

int scan_add_column(struct scan *scan, const char *names)
{
    g_auto(GStrv) choices = g_strsplit(names ? names : "", "|", -1);
    for (char **name = choices; *name; name++) {
        int position = source_table_column(scan->table, *name);
        if (position < 0)
            continue;
        size_t slot = 0;
        while (slot < scan->column_count && scan->columns[slot] != scan->table->columns[position])
            slot++;
        scan->columns[slot] = scan->table->columns[position];
        scan->column_count = MAX(scan->column_count, slot + 1);
        return (int)slot;
    }
    return -1;
}

double cell_real(const struct batch_column *column, size_t row)
{
    if (column->type[row] == VALUE_INTEGER)
        return (double)column->value[row].integer;
    if (column->type[row] != VALUE_TEXT)
        return column->type[row] == VALUE_REAL ? column->value[row].real : NAN;
    g_autofree char *text = g_strndup(column->value[row].bytes, column->size[row]);
    char *end;
    double value = g_ascii_strtod(text, &end);
    return end != text && !*end ? value : NAN;
}

/* Tables that went through pandas or a CSV file hold whole numbers as reals or text. */
int64_t cell_integer(const struct batch_column *column, size_t row)
{
    if (column->type[row] <= VALUE_INTEGER)
        return column->type[row] == VALUE_NULL ? NO_VALUE : column->value[row].integer;
    if (column->type[row] == VALUE_TEXT) {
        g_autofree char *text = g_strndup(column->value[row].bytes, column->size[row]);
        int64_t exact;
        if (parse_integer(text, INT64_MIN, INT64_MAX, &exact, NULL))
            return exact;
    }
    double value = cell_real(column, row);
    return isnan(value) ? NO_VALUE : llround(CLAMP(value, -9e18, 9e18));
}

bool column_has_only(const struct batch_column *column, size_t count, enum value_type type)
{
    /* Each equals the next, and the first is right. */
    return !count ||
           (column->type[0] == type && memcmp(column->type, column->type + 1, count - 1) == 0);
}

const int64_t *column_integers(const struct batch_column *column, size_t count)
{
    bool others = !column_has_only(column, count, VALUE_INTEGER);
    for (size_t row = 0; others && row < count; row++) {
        if (column->type[row] == VALUE_INTEGER)
            continue;
        column->value[row].integer =
            column->type[row] == VALUE_NULL ? NO_VALUE : cell_integer(column, row);
        column->type[row] = VALUE_INTEGER;
    }
    return &column->value->integer;
}

bool refuse_time(const struct source_table *table, int64_t time, GError **error)
{
    return fail(error, ERROR_INPUT,
                "table %s has the timestamp %" PRId64 ", beyond the limit of 2^62 ns (146 years); "
                "the file is damaged or was shifted too far",
                table->name, time);
}
