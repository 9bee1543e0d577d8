#include "reports/report.h"

#include "base/suggest.h"
#include "base/units.h"

#include <string.h>

struct query *query_create(const struct report *report)
{
    struct query *query = g_new(struct query, 1);
    *query = (struct query){report, g_strdup(report->name),
                            g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free)};
    return query;
}

void query_destroy(struct query *query)
{
    if (!query)
        return;
    g_hash_table_unref(query->arguments);
    g_free(query->text);
    g_free(query);
}

bool query_set(struct query *query, const char *name, const char *value, GError **error)
{
    const struct report *report = query->report;
    g_auto(GStrv) known = g_strsplit(report->arguments ? report->arguments : "", " ", -1);
    for (char **argument = known; *argument; argument++) {
        size_t length = strcspn(*argument, "=");
        bool takes_value = (*argument)[length] == '=';
        if (strcmp(*argument, "*") != 0) {
            if (strlen(name) != length || strncmp(name, *argument, length) != 0)
                continue;
            if (takes_value != (value != NULL))
                return fail(error, ERROR_USAGE, "write the argument as %s:%s", report->name,
                            *argument);
        }
        const char *earlier =
            takes_value && strchr(*argument + length + 1, '=') ? query_argument(query, name) : NULL;
        g_hash_table_insert(query->arguments, g_strdup(name),
                            earlier ? g_strjoin("\n", earlier, value, NULL)
                                    : g_strdup(value ?: ""));
        return true;
    }
    return fail(error, ERROR_USAGE, "%s has no argument '%s'; it takes %s", report->name, name,
                report->arguments ? report->arguments : "none");
}

bool query_set_each(struct query *query, const char *name, const GPtrArray *names,
                    const GPtrArray *values, GError **error)
{
    for (size_t i = 0; i < names->len; i++)
        if (strcmp(names->pdata[i], name) == 0 && !query_set(query, name, values->pdata[i], error))
            return false;
    return true;
}

bool query_check(const struct query *query, GError **error)
{
    return !query_argument(query, "base") || !query_argument(query, "mangled") ||
           fail(error, ERROR_USAGE, "%s takes base or mangled, not both", query->report->name);
}

const char *query_argument(const struct query *query, const char *name)
{
    return g_hash_table_lookup(query->arguments, name);
}

static bool blame_argument(const struct query *query, const char *name, GError **error)
{
    g_prefix_error(error, "%s: %s: ", query->report->name, name);
    return false;
}

bool query_integer(const struct query *query, const char *name, int64_t least, int64_t *value,
                   GError **error)
{
    const char *text = query_argument(query, name);
    return !text || parse_integer(text, least, INT64_MAX, value, error) ||
           blame_argument(query, name, error);
}

bool query_duration(const struct query *query, const char *name, int64_t *value, GError **error)
{
    const char *text = query_argument(query, name);
    if (text && parse_time(text, value, error) && *value < 0)
        error_set(error, ERROR_USAGE, "'%s' is negative", text);
    else if (!text || parse_time(text, value, NULL))
        return true;
    return blame_argument(query, name, error);
}

bool query_rows(const struct query *query, size_t usual, size_t *rows, GError **error)
{
    int64_t stated = NO_VALUE;
    if (!query_integer(query, "rows", -1, &stated, error))
        return false;
    *rows = stated == NO_VALUE ? (query->limit ? query->limit : usual)
            : stated > 0       ? (size_t)stated
                               : SIZE_MAX;
    return true;
}

bool query_wants_classes(const struct query *query, bool *wants, GError **error)
{
    const char *by = query_argument(query, "by");
    *wants = by || query_argument(query, "class");
    return !by || g_ascii_strcasecmp(by, "class") == 0 ||
           fail(error, ERROR_USAGE,
                "cannot group by '%s' here, only by class; `nspan active` has other groupings", by);
}
