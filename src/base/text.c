#include "base/text.h"

#include <string.h>
#include <unistd.h>

bool is_terminal(FILE *file)
{
    return isatty(fileno(file)) && !g_getenv("NSPAN_PLAIN");
}

char *shell_word(const char *text)
{
    bool is_plain = *text != '\0';
    for (const char *c = text; *c; c++)
        is_plain &= g_ascii_isalnum(*c) || strchr("_-+./:,@=%", *c);
    return is_plain ? g_strdup(text) : g_shell_quote(text);
}

static bool reorders(gunichar c)
{
    return (c >= 0x2028 && c <= 0x202e) || (c >= 0x2066 && c <= 0x2069);
}

void append_printable(GString *out, const char *text, const char *kept)
{
    while (*text) {
        const char *plain = text;
        while (*text >= ' ' && *text < 0x7f)
            text++;
        g_string_append_len(out, plain, text - plain);
        if (!*text)
            break;
        gunichar c = g_utf8_get_char_validated(text, -1);
        const char *next = c > 0x10ffff ? text + 1 : g_utf8_next_char(text);
        if (c > 0x10ffff)
            g_string_append_unichar(out, 0xfffd);
        else if ((!g_unichar_iscntrl(c) && !reorders(c)) || (c < ' ' && strchr(kept, (int)c)))
            g_string_append_len(out, text, next - text);
        else if (c == '\n' || c == '\t' || c == '\r')
            g_string_append(out, c == '\n' ? "\\n" : c == '\t' ? "\\t" : "\\r");
        else
            g_string_append_printf(out, c < 0x100 ? "\\x%02x" : "\\u%04x", c);
        text = next;
    }
}

static size_t character_width(const char *text)
{
    if ((unsigned char)*text < 0x80)
        return 1;
    gunichar c = g_utf8_get_char(text);
    return g_unichar_iszerowidth(c) ? 0 : g_unichar_iswide(c) ? 2 : 1;
}

size_t display_width(const char *text)
{
    size_t width = 0;
    for (; *text; text = g_utf8_next_char(text))
        width += character_width(text);
    return width;
}

size_t fitting_length(const char *text, size_t width)
{
    const char *end = text;
    for (; *end && character_width(end) <= width; end = g_utf8_next_char(end))
        width -= character_width(end);
    return end - text;
}

void append_wrapped(GString *out, const char *text, size_t used, size_t indent, size_t width)
{
    g_auto(GStrv) words = g_strsplit(text, " ", -1);
    for (char **word = words; *word; word++) {
        if (word > words && used + 1 + display_width(*word) > width) {
            g_string_append_printf(out, "\n%*s", (int)(used = indent), "");
        } else if (word > words) {
            g_string_append_c(out, ' ');
            used++;
        }
        g_string_append(out, *word);
        used += display_width(*word);
    }
}

void tell(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autoptr(GString) line = g_string_new("nspan: ");
    append_printable(line, message, "");
    fprintf(stderr, "%s\n", line->str);
}
