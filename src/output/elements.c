#include "output/elements.h"

#include "base/text.h"
#include "base/units.h"

#include <string.h>

enum { TAG, ATTRIBUTES, FIRST_CHILD };

static json_t *printable_json(const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    g_autoptr(GString) printable = g_string_new(NULL);
    append_printable(printable, valid, "\n\t");
    /* XML has no way to write U+FFFE and U+FFFF. */
    for (char *at = printable->str; (at = strstr(at, "\xef\xbf")); at += 2)
        at[2] = at[2] == '\xbe' || at[2] == '\xbf' ? '\xbd' : at[2];
    return json_string(printable->str);
}

void add_text(json_t *element, const char *text)
{
    if (text && *text)
        json_array_append_new(element, printable_json(text));
}

json_t *add_element(json_t *parent, const char *tag, const char *class, const char *text)
{
    json_t *element = json_pack("[s, {s:s*}]", tag, "class", class);
    add_text(element, text);
    if (parent)
        json_array_append_new(parent, element);
    return element;
}

json_t *add_formatted(json_t *parent, const char *tag, const char *class, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return add_element(parent, tag, class, text);
}

json_t *set_attribute(json_t *element, const char *name, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    json_object_set_new(json_array_get(element, ATTRIBUTES), name, printable_json(text));
    return element;
}

json_t *set_number(json_t *element, const char *name, double value)
{
    return set_attribute(element, name, "%s", decimal_rounded(value, 1).text);
}

static void append_escaped(GString *out, const json_t *text)
{
    g_autofree char *escaped = g_markup_escape_text(json_string_value(text), -1);
    g_string_append(out, escaped);
}

void append_element(GString *out, const json_t *element) /* NOLINT(misc-no-recursion) */
{
    if (json_is_string(element)) {
        append_escaped(out, element);
        return;
    }
    const char *tag = json_string_value(json_array_get(element, TAG)), *name;
    json_t *value;
    g_string_append_printf(out, "<%s", tag);
    json_object_foreach(json_array_get(element, ATTRIBUTES), name, value)
    {
        g_string_append_printf(out, " %s=\"", name);
        append_escaped(out, value);
        g_string_append_c(out, '"');
    }
    g_string_append_c(out, '>');
    for (size_t i = FIRST_CHILD; i < json_array_size(element); i++)
        append_element(out, json_array_get(element, i));
    /* A line may end only where white space does not show. */
    bool is_block =
        g_strv_contains((const char *[]){"p", "tr", "section", "text", "path", NULL}, tag);
    g_string_append_printf(out, "</%s>%s", tag, is_block ? "\n" : "");
}
