/* They interpolate between neighbours, as SQLite's optional extension of the same names does. */
#include "sql/percentile.h"

#include "base/sort.h"

#include <math.h>
#include <string.h>

struct population {
    GArray *keys; /* see flip_negative() */
    size_t first; /* those before it have left the window */
    double percent;
};

/** Turns a double's bits into an integer that sorts as the double does, and back. */
static int64_t flip_negative(int64_t bits)
{
    return bits < 0 ? bits ^ INT64_MAX : bits;
}

static int64_t key_of(double value)
{
    int64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return flip_negative(bits);
}

static double value_of(int64_t key)
{
    int64_t bits = flip_negative(key);
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/** NaN for anything else. */
static double finite_number(sqlite3_value *value)
{
    int type = sqlite3_value_numeric_type(value);
    double number = sqlite3_value_double(value);
    return (type == SQLITE_INTEGER || type == SQLITE_FLOAT) && isfinite(number) ? number : NAN;
}

static void add_value(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    struct population *population = sqlite3_aggregate_context(context, sizeof *population);
    if (!population) {
        sqlite3_result_error_nomem(context);
        return;
    }
    double percent = count == 2 ? finite_number(arguments[1]) : 50;
    if (!(percent >= 0 && percent <= 100) || (population->keys && percent != population->percent)) {
        sqlite3_result_error(context, "percentile(x, p) takes one p from 0 to 100 for all rows",
                             -1);
        return;
    }
    if (!population->keys)
        *population = (struct population){g_array_new(FALSE, FALSE, sizeof(int64_t)), 0, percent};
    if (sqlite3_value_type(arguments[0]) == SQLITE_NULL)
        return;
    double value = finite_number(arguments[0]);
    if (isnan(value))
        sqlite3_result_error(context, "median() and percentile() take finite numbers", -1);
    else
        g_array_append_vals(population->keys, &(int64_t){key_of(value)}, 1);
}

/** Rows leave a window in the order in which they came. */
static void drop_value(sqlite3_context *context, int count G_GNUC_UNUSED, sqlite3_value **arguments)
{
    struct population *population = sqlite3_aggregate_context(context, 0);
    population->first += sqlite3_value_type(arguments[0]) != SQLITE_NULL;
}

/** Reorders `keys`, of which there must be some. */
static double interpolate(int64_t *keys, size_t count, double percent)
{
    double place = percent * (double)(count - 1) / 100;
    size_t rank = (size_t)ceil(place);
    double upper = value_of(select_rank(keys, count, rank));
    if (place == (double)rank)
        return upper;
    double lower = value_of(select_rank(keys, rank, rank - 1)), share = place - floor(place);
    return isfinite(upper - lower) ? lower + (upper - lower) * share
                                   : lower * (1 - share) + upper * share;
}

static void give_value(sqlite3_context *context)
{
    const struct population *population = sqlite3_aggregate_context(context, 0);
    size_t count = population && population->keys ? population->keys->len - population->first : 0;
    if (!count)
        return;
    g_autofree int64_t *keys = g_memdup2(
        &g_array_index(population->keys, int64_t, population->first), count * sizeof *keys);
    sqlite3_result_double(context, interpolate(keys, count, population->percent));
}

static void give_last_value(sqlite3_context *context)
{
    give_value(context);
    struct population *population = sqlite3_aggregate_context(context, 0);
    if (population)
        g_clear_pointer(&population->keys, g_array_unref);
}

void sql_add_percentiles(sqlite3 *database)
{
    for (int count = 1; count <= 2; count++)
        sqlite3_create_window_function(database, count == 1 ? "median" : "percentile", count,
                                       SQLITE_UTF8 | SQLITE_DETERMINISTIC | SQLITE_INNOCUOUS, NULL,
                                       add_value, give_last_value, give_value, drop_value, NULL);
}
