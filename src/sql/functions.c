/* SQL functions: pid(), tid(), regexp() and the aggregates. */
#include "sql/functions.h"

#include "engine/database.h"
#include "sql/percentile.h"

static void split_id(sqlite3_context *context, int count G_GNUC_UNUSED, sqlite3_value **arguments)
{
    int64_t id = sqlite3_value_int64(arguments[0]);
    if (sqlite3_value_type(arguments[0]) != SQLITE_NULL)
        sqlite3_result_int64(context, sqlite3_user_data(context) ? tid_of(id) : pid_of(id));
}

/** `text REGEXP pattern` calls it with the pattern first. */
static void match_pattern(sqlite3_context *context, int count G_GNUC_UNUSED,
                          sqlite3_value **arguments)
{
    const char *pattern = (const char *)sqlite3_value_text(arguments[0]),
               *text = (const char *)sqlite3_value_text(arguments[1]);
    if (!pattern || !text)
        return;
    g_autoptr(GError) error = NULL;
    GRegex *kept = sqlite3_get_auxdata(context, 0);
    GRegex *regex = kept ? kept : compile_pattern(pattern, &error);
    /* An export's own tables may hold any bytes, but GLib trusts a text to be UTF-8. */
    g_autofree char *repaired =
        g_utf8_validate(text, -1, NULL) ? NULL : g_utf8_make_valid(text, -1);
    if (regex)
        sqlite3_result_int(
            context, g_regex_match_full(regex, repaired ? repaired : text, -1, 0, 0, NULL, &error));
    if (error)
        sqlite3_result_error(context, error->message, -1);
    if (regex && !kept)
        sqlite3_set_auxdata(context, 0, regex, (GDestroyNotify)g_regex_unref);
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
    sqlite3_create_function(database, "regexp", 2, flags, NULL, match_pattern, NULL, NULL);
    sql_add_percentiles(database);
    sqlite3_create_function(database, "active", 2, flags, selection, NULL, add_interval,
                            measure_union);
}
