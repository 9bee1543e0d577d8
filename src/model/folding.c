#include "model/folding.h"

#include <glib.h>
#include <stdbool.h>
#include <string.h>

#define DIGITS "0123456789"

/** The end of ", key = 123" if that starts at `text` and is a whole item; otherwise NULL. */
static const char *skip_numbered_item(const char *text)
{
    const char *end = text + 1;
    while (g_ascii_isalnum(*end) || *end == '_' || *end == ' ')
        end++;
    if (*end++ != '=')
        return NULL;
    end += strspn(end, " -");
    size_t digits = strspn(end, DIGITS);
    return digits && (!end[digits] || end[digits] == ',') ? end + digits : NULL;
}

static char *without_numbered_items(const char *name)
{
    char *rest = g_malloc(strlen(name) + 1), *out = rest;
    for (const char *in = name; *in;) {
        const char *after = *in == ',' && in > name ? skip_numbered_item(in) : NULL;
        if (after)
            in = after;
        else
            *out++ = *in++;
    }
    *out = '\0';
    return rest;
}

/** The length without a last number. "layer 3" has one, but "conv3" and "2024" are names. */
static size_t stem_length(const char *name)
{
    size_t length = strlen(name), digits = length;
    while (digits && g_ascii_isdigit(name[digits - 1]))
        digits--;
    size_t stem = digits;
    while (stem && strchr(" _-#:=", name[stem - 1]))
        stem--;
    return digits < length && stem < digits && stem ? stem : length;
}

static bool starts_word(const char *name, const char *at)
{
    return at == name || !g_ascii_isalnum(at[-1]);
}

/** With its sign; 0 unless a word of digits alone starts at `at`. */
static size_t number_length(const char *name, const char *at)
{
    size_t sign = *at == '-', digits = starts_word(name, at) ? strspn(at + sign, DIGITS) : 0;
    return digits && !g_ascii_isalpha(at[sign + digits]) ? sign + digits : 0;
}

/** The shapes of an operator's inputs tell its uses apart, and do not run. */
static size_t shapes_length(const char *at)
{
    static const char key[] = ", sizes = ";
    return *at == ',' && g_str_has_prefix(at, key)
               ? strlen(key) + strspn(at + strlen(key), DIGITS "[], ")
               : 0;
}

char *fold_name(const char *name)
{
    g_autofree char *rest = without_numbered_items(name);
    if (!rest[strspn(rest, DIGITS)])
        return g_steal_pointer(&rest);
    size_t stem = stem_length(rest), numbers = 0;
    char *masked = g_malloc(strlen(rest) + 1), *out = masked;
    for (const char *in = rest; *in;) {
        size_t number = number_length(rest, in), kept = number ? 0 : shapes_length(in) ?: 1;
        if (number)
            *out++ = 'N';
        memcpy(out, in, kept);
        out += kept;
        in += number + kept;
        numbers += number > 0;
    }
    *out = '\0';
    if (numbers == 1 && rest[stem])
        masked[stem] = '\0';
    return masked;
}

char *fold_name_end(const char *name)
{
    char *rest = without_numbered_items(name);
    if (strcmp(rest, name) == 0)
        rest[stem_length(rest)] = '\0';
    return rest;
}

size_t unfolded_length(const char *folded)
{
    const char *at = folded;
    while (*at && *at != ',' && !(*at == 'N' && starts_word(folded, at) && !g_ascii_isalnum(at[1])))
        at++;
    return at - folded;
}
