/* SQL functions: pid(), tid() and the aggregate active(). */
#include "sql/functions.h"

#include "engine/database.h"

static void split_id(sqlite3_context *context, int count G_GNUC_UNUSED, sqlite3_value **arguments)
{
    int64_t id = sqlite3_value_int64(arguments[0]);
    if (sqlite3_value_type(arguments[0]) != SQLITE_NULL)
        sqlite3_result_int64(context, sqlite3_user_data(context) ? tid_of(id) : pid_of(id));
}

static void add_interval(sqlite3_context *context, int count G_GNUC_UNUSED,
                         sqlite3_value **arguments)
{
    struct intervals *set = sqlite3_aggregate_context(context, sizeof *set);
    struct interval next = {sqlite3_value_int64(arguments[0]), sqlite3_value_int64(arguments[1])};
    if (sqlite3_value_type(arguments[0]) == SQLITE_NULL ||
        sqlite3_value_type(arguments[1]) == SQLITE_NULL)
        return;
    if (!set)
        sqlite3_result_error_nomem(context);
    else if (next.start < -MAX_TIME || next.end > MAX_TIME)
        sqlite3_result_error(context, "active() takes times within 2^62 ns of 0", -1);
    else
        intervals_add(set, next);
}

static void measure_union(sqlite3_context *context)
{
    const struct selection *selection = sqlite3_user_data(context);
    struct intervals *kept = sqlite3_aggregate_context(context, 0);
    local(intervals) set = kept ? *kept : (struct intervals){0};
    intervals_finish(&set);
    sqlite3_result_int64(context, selection->has_window ? intervals_shared(&set, &selection->window)
                                                        : intervals_length(&set));
}

void sql_add_functions(sqlite3 *database, struct selection *selection)
{
    const int flags = SQLITE_UTF8 | SQLITE_DETERMINISTIC | SQLITE_INNOCUOUS;
    sqlite3_create_function(database, "pid", 1, flags, NULL, split_id, NULL, NULL);
    sqlite3_create_function(database, "tid", 1, flags, "tid", split_id, NULL, NULL);
    sqlite3_create_function(database, "active", 2, flags, selection, NULL, add_interval,
                            measure_union);
}
