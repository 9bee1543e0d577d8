#include "reports/parse.h"

#include <string.h>

/** The length up to the first of `stops` that has no backslash before it. */
static size_t piece_length(const char *text, const char *stops)
{
    size_t length = 0;
    while (text[length] && !strchr(stops, text[length]))
        length += 1 + (text[length] == '\\' && text[length + 1]);
    return length;
}

static char *unescaped(const char *text, size_t length)
{
    GString *plain = g_string_new(NULL);
    for (size_t i = 0; i < length; i++) {
        if (text[i] == '\\' && i + 1 < length && !strchr(":,", text[++i]))
            g_string_append_c(plain, '\\');
        g_string_append_c(plain, text[i]);
    }
    return g_string_free(plain, FALSE);
}

/** As the report declares the argument that `text` starts with, "rows=N"; or NULL. */
static char *declaration_of(const struct report *report, const char *text)
{
    g_autofree char *name = g_strstrip(g_strndup(text, strcspn(text, "=:,")));
    bool has_value = text[strcspn(text, "=:,")] == '=';
    g_auto(GStrv) known = g_strsplit(report->arguments ?: "", " ", -1);
    for (char **argument = known; *argument; argument++) {
        size_t length = strcspn(*argument, "=");
        if (strlen(name) == length && strncmp(name, *argument, length) == 0 &&
            has_value == ((*argument)[length] == '='))
            return g_strdup(*argument);
    }
    return NULL;
}

static bool is_declared(const struct report *report, const char *text)
{
    g_autofree char *declaration = declaration_of(report, text);
    return declaration;
}

static bool takes_anything(const struct report *report)
{
    return g_strcmp0(report->arguments, "*") == 0;
}

static bool holds_text(const struct report *report, const char *text)
{
    g_autofree char *declaration = declaration_of(report, text);
    if (declaration)
        return g_regex_match_simple("=(NAME|REGEX|TEXT|LIST)$", declaration, 0, 0);
    return report->bare_argument || (takes_anything(report) && text[strcspn(text, "=:,")] == '=');
}

struct query_reader {
    const GPtrArray *extra;
    const char *stops; /* ":", or in a list ":," */
    const char *rest;
};

static bool starts_query(const struct query_reader *reader, const char *text)
{
    g_autofree char *name = g_strstrip(g_strndup(text, strcspn(text, ":,")));
    return !*text || report_find(name, reader->extra, NULL);
}

/** The length of the argument at `reader->rest`, with the colons and commas that its value keeps.
 */
static size_t argument_length(const struct query_reader *reader, const struct report *report)
{
    const char *text = reader->rest, *end = text + piece_length(text, reader->stops);
    while (*end && holds_text(report, text)) {
        /* A user's own report can have any argument, so only "::" is sure to start none. */
        bool ends = *end == ','              ? starts_query(reader, end + 1)
                    : takes_anything(report) ? end[1] != ':' && end[-1] != ':'
                                             : is_declared(report, end + 1);
        if (ends)
            break;
        end += 1 + piece_length(end + 1, reader->stops);
    }
    return end - text;
}

static bool read_argument(struct query_reader *reader, struct query *query, GError **error)
{
    const struct report *report = query->report;
    bool is_bare = report->bare_argument && !is_declared(report, reader->rest);
    size_t length = argument_length(reader, report);
    g_autofree char *argument = unescaped(reader->rest, length);
    reader->rest += length;
    if (is_bare)
        return query_set(query, report->bare_argument, g_strstrip(argument), error);
    char *value = strchr(argument, '=');
    if (value)
        *value++ = '\0';
    return query_set(query, g_strstrip(argument), value, error);
}

static struct query *read_query(struct query_reader *reader, GError **error)
{
    const char *start = reader->rest;
    reader->rest += strcspn(start, reader->stops);
    g_autofree char *name = g_strstrip(g_strndup(start, reader->rest - start));
    const struct report *report = report_find(name, reader->extra, error);
    if (!report)
        return NULL;
    owned(query) query = query_create(report);
    while (*reader->rest == ':') {
        reader->rest++;
        if (!read_argument(reader, query, error))
            return NULL;
    }
    if (!query_check(query, error))
        return NULL;
    g_free(query->text);
    query->text = g_strstrip(g_strndup(start, reader->rest - start));
    return g_steal_pointer(&query);
}

struct query *query_parse(const char *text, const GPtrArray *extra, GError **error)
{
    return read_query(&(struct query_reader){extra, ":", text}, error);
}

bool query_parse_list(const char *text, const GPtrArray *extra, GPtrArray *queries, GError **error)
{
    struct query_reader reader = {extra, ":,", text};
    while (*(reader.rest += strspn(reader.rest, ","))) {
        struct query *query = read_query(&reader, error);
        if (!query)
            return false;
        g_ptr_array_add(queries, query);
    }
    return true;
}
