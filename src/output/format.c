#include "output/format.h"

#include "base/suggest.h"
#include "base/units.h"

#include <string.h>

#define GRID_ARGUMENTS "[:nohdr][:nolimit][:nofmt][:WIDTH...]"

const struct format_description formats[FORMATS] = {
    [FORMAT_COLUMN] = {"column", "txt", GRID_ARGUMENTS,
                       "Aligned columns. nolimit keeps long names whole, nofmt prints every column "
                       "with plain numbers, and a width of . is automatic and of 0 hides"},
    [FORMAT_TABLE] = {"table", "txt", GRID_ARGUMENTS, "The same inside lines"},
    [FORMAT_MARKDOWN] = {"markdown", "md", "[:nolimit][:nofmt]",
                         "Tables for an issue or a pull request"},
    [FORMAT_HDOC] = {"hdoc", "html", "[:title=TEXT][:css=URL]", "An HTML document"},
    [FORMAT_HTABLE] = {"htable", "html", "[:nohdr]", "HTML tables to put into a page"},
    [FORMAT_CSV] = {"csv", "csv", "[:nohdr]",
                    "Comma-separated values. Text that starts like a formula gets a leading '"},
    [FORMAT_TSV] =
        {"tsv", "tsv", "[:nohdr][:esc]",
         "Tab-separated values. Tabs and line breaks become spaces, or with esc \\t and \\n"},
    [FORMAT_JSON] = {"json", "json", "",
                     "An array of rows; for several tables, an object of such arrays"},
    [FORMAT_JSONL] = {"jsonl", "jsonl", "",
                      "One JSON object a line; for several tables, each has a \"table\" key"},
};

const struct time_unit *time_unit_parse(const char *text, GError **error)
{
    static const struct time_unit units[] = {{"ns", 0}, {"us", 3}, {"ms", 6}, {"s", 9}};
    static const char *const names[][4] = {{"nsec", "nanoseconds"},
                                           {"usec", "microseconds", "µs", "μs"},
                                           {"msec", "milliseconds"},
                                           {"sec", "seconds"}};
    g_autofree char *word = g_strstrip(g_ascii_strdown(text, -1));
    const struct time_unit *found = NULL;
    bool is_ambiguous = false;
    for (size_t unit = 0; unit < G_N_ELEMENTS(units); unit++) {
        for (size_t i = 0; i < G_N_ELEMENTS(names[0]) && names[unit][i]; i++) {
            if (g_str_has_prefix(names[unit][i], word)) {
                is_ambiguous |= found && found != &units[unit];
                found = &units[unit];
            }
        }
    }
    if (found && !is_ambiguous)
        return found;
    error_set(error, ERROR_USAGE, "'%s' is not one of the time units ns, us, ms and s", text);
    return NULL;
}

static const struct size_unit *size_unit_parse(const char *text, GError **error)
{
    static const struct size_unit units[] = {{"B", 1},           {"KB", 1000},     {"MB", 1000000},
                                             {"GB", 1000000000}, {"KiB", 1 << 10}, {"MiB", 1 << 20},
                                             {"GiB", 1 << 30}};
    for (size_t i = 0; i < G_N_ELEMENTS(units); i++)
        if (g_ascii_strcasecmp(text, units[i].name) == 0)
            return &units[i];
    error_set(error, ERROR_USAGE,
              "'%s' is not one of the size units B, KB, MB, GB, KiB, MiB and GiB", text);
    return NULL;
}

static bool apply_argument(struct format *format, const char *argument, GError **error)
{
    const struct {
        const char *name;
        bool *flag;
    } switches[] = {{"nohdr", &format->no_header},
                    {"nolimit", &format->no_limit},
                    {"nofmt", &format->is_raw},
                    {"esc", &format->escapes_tabs}};
    for (size_t i = 0; i < G_N_ELEMENTS(switches); i++)
        if (strcmp(argument, switches[i].name) == 0)
            return *switches[i].flag = true;
    if (g_str_has_prefix(argument, "time="))
        return (format->time = time_unit_parse(argument + 5, error)) != NULL;
    if (g_str_has_prefix(argument, "mem="))
        return (format->size = size_unit_parse(argument + 4, error)) != NULL;
    char *text = g_str_has_prefix(argument, "title=") ? format->title
                 : g_str_has_prefix(argument, "css=") ? format->css
                                                      : NULL;
    if (text)
        return g_strlcpy(text, strchr(argument, '=') + 1, MAX_FORMAT_TEXT + 1) <= MAX_FORMAT_TEXT ||
               fail(error, ERROR_USAGE,
                    "a title or style sheet's address is longer than the limit of %d bytes",
                    MAX_FORMAT_TEXT);
    int64_t width = AUTOMATIC_WIDTH;
    if (format->type > FORMAT_TABLE || format->width_count == MAX_GIVEN_WIDTHS ||
        (strcmp(argument, ".") != 0 && !parse_integer(argument, 0, 10000, &width, NULL)))
        return fail(error, ERROR_USAGE,
                    "format %s has no argument '%s'; write %s%s[:time=UNIT][:mem=UNIT]",
                    formats[format->type].name, argument, formats[format->type].name,
                    formats[format->type].arguments);
    format->widths[format->width_count++] = (int)width;
    return true;
}

bool format_parse(const char *text, struct format *format, GError **error)
{
    /* The colon of a URL or a port does not start an argument. */
    g_auto(GStrv) parts = g_regex_split_simple(":(?!//|\\d+/)", text, G_REGEX_RAW, 0);
    const char *name = parts[0] ? parts[0] : "";
    local(suggestion) near = {name};
    *format = (struct format){0};
    for (; format->type < FORMATS && g_ascii_strcasecmp(name, formats[format->type].name) != 0;
         format->type++)
        suggestion_offer(&near, formats[format->type].name);
    if (format->type == FORMATS)
        return fail(
            error, ERROR_USAGE, "there is no format '%s'; %s", name,
            suggestion_phrase(
                &near,
                "choose from column, table, csv, tsv, json, jsonl, markdown, hdoc and htable"));
    for (char **part = parts + 1; *part; part++)
        if (!apply_argument(format, *part, error))
            return false;
    return true;
}

enum format_type format_of_path(const char *path)
{
    const char *dot = strrchr(path, '.');
    enum format_type type = 0;
    while (type < FORMATS && !(dot && g_ascii_strcasecmp(dot + 1, formats[type].extension) == 0))
        type++;
    return type;
}
