#include "server/requests.h"

#include "base/units.h"

#include <inttypes.h>

enum { MAX_BUCKETS = 16384 };

bool field_integer(const json_t *request, const char *name, int64_t least, int64_t most,
                   int64_t *value, GError **error)
{
    const json_t *field = json_object_get(request, name);
    *value = json_integer_value(field);
    bool is_valid = json_is_string(field)
                        ? parse_integer(json_string_value(field), least, most, value, NULL)
                        : json_is_integer(field) && *value >= least && *value <= most;
    return is_valid ||
           fail(error, ERROR_USAGE, "'%s' must be an integer from %" PRId64 " to %" PRId64, name,
                least, most);
}

const char *field_text(const json_t *request, const char *name)
{
    return json_string_value(json_object_get(request, name)) ?: "";
}

struct viewer_file *field_file(const struct viewer *viewer, const json_t *request, GError **error)
{
    int64_t number;
    return field_integer(request, "file", 0, (int64_t)viewer->file_count - 1, &number, error)
               ? &viewer->files[number]
               : NULL;
}

bool field_grid(const json_t *request, struct lod_grid *grid, GError **error)
{
    int64_t shift, count;
    if (!field_integer(request, "start", -MAX_TIME, MAX_TIME, &grid->start, error) ||
        !field_integer(request, "shift", 0, 60, &shift, error) ||
        !field_integer(request, "buckets", 1, MAX_BUCKETS, &count, error))
        return false;
    grid->shift = shift;
    grid->count = count;
    return ((__int128_t)count << shift) + MAX(grid->start, 0) <= INT64_MAX ||
           fail(error, ERROR_USAGE, "the buckets end after the last possible time");
}

struct selector *field_selector(const json_t *request, const char *name, GError **error)
{
    const json_t *list = json_object_get(request, name);
    g_autofree const char **words = g_new0(const char *, json_array_size(list) + 1);
    for (size_t i = 0; i < json_array_size(list); i++) {
        if (!(words[i] = json_string_value(json_array_get(list, i)))) {
            error_set(error, ERROR_USAGE, "'%s' must be a list of texts", name);
            return NULL;
        }
    }
    return selector_from_words(words, error);
}

GRegex *literal_pattern(const char *text)
{
    g_autofree char *escaped = g_regex_escape_string(text, -1);
    return g_regex_new(escaped, G_REGEX_CASELESS, 0, NULL);
}

json_t *exact_json(int64_t value)
{
    return value == NO_VALUE ? json_null() : json_sprintf("%" PRId64, value);
}

json_t *text_json(const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    return json_string(valid);
}
