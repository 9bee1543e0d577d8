#include "base/units.h"

#include "base/numbers.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

struct unit {
    const char *names; /* between spaces, in lower case */
    int64_t scale;
};

static const struct unit time_units[] = {
    {"  ns nsec nanosecond nanoseconds ", 1},
    {" us µs μs usec microsecond microseconds ", 1000},
    {" ms msec millisecond milliseconds ", 1000000},
    {" s sec secs second seconds ", 1000000000},
    {" m min mins minute minutes ", 60000000000},
    {" h hour hours ", 3600000000000},
    {0},
};

static const struct unit size_units[] = {
    {"  b ", 1},        {" k kb ", 1000},   {" m mb ", 1000000}, {" g gb ", 1000000000},
    {" kib ", 1 << 10}, {" mib ", 1 << 20}, {" gib ", 1 << 30},  {0},
};

/* Beyond any time, yet small enough to multiply by the largest unit in 128 bits. */
#define MAX_DIGITS ((__int128_t)1000000000000 * 1000000000000)

static const char *skip_spaces(const char *text)
{
    while (g_unichar_isspace(g_utf8_get_char(text)))
        text = g_utf8_next_char(text);
    return text;
}

/** Reads digits × 10^exponent. False if there is no digit. */
static bool read_number(const char **cursor, __int128_t *digits, long *exponent)
{
    const char *text = *cursor;
    bool seen_digit = false, seen_point = false;
    for (*digits = *exponent = 0; g_ascii_isdigit(*text) || (*text == '.' && !seen_point); text++) {
        if (*text == '.') {
            seen_point = true;
        } else if (*digits < MAX_DIGITS) {
            *digits = *digits * 10 + (*text - '0');
            *exponent -= seen_point;
            seen_digit = true;
        } else {
            *exponent += !seen_point;
        }
    }
    if (g_ascii_tolower(*text) == 'e' &&
        g_ascii_isdigit(text[1 + (text[1] == '-' || text[1] == '+')])) {
        char *end;
        long power = strtol(text + 1, &end, 10);
        *exponent += CLAMP(power, -999, 999);
        text = end;
    }
    *cursor = text;
    return seen_digit && *text != '.';
}

/** 0 if the unit is unknown. */
static int64_t read_unit(const char **cursor, const struct unit *units, bool *is_bare)
{
    const char *start = skip_spaces(*cursor), *end = start;
    while (g_unichar_isalpha(g_utf8_get_char(end)))
        end = g_utf8_next_char(end);
    *cursor = skip_spaces(end);
    *is_bare = start == end;
    g_autofree char *lower = g_utf8_strdown(start, end - start);
    g_autofree char *word = g_strconcat(" ", lower, " ", NULL);
    while (units->names && !strstr(units->names, word))
        units++;
    return units->scale;
}

static bool parse_quantity(const char *text, const struct unit *units, const char *advice,
                           int64_t *result, GError **error)
{
    if (!g_utf8_validate(text, -1, NULL))
        return fail(error, ERROR_USAGE, "the text is not valid UTF-8; %s", advice);
    if (strchr(text, ','))
        return fail(error, ERROR_USAGE,
                    "'%s' has a comma, which could be a decimal mark or a separator; write "
                    "fractions with a point (1.5) and leave separators out",
                    text);
    const char *cursor = skip_spaces(text);
    bool is_negative = *cursor == '-', is_bare;
    cursor += is_negative;
    __int128_t total = 0, value;
    for (int part = 0; part == 0 || *cursor; part++) {
        long exponent;
        if (!read_number(&cursor, &value, &exponent))
            return fail(error, ERROR_USAGE, "cannot read '%s'; %s", text, advice);
        int64_t scale = read_unit(&cursor, units, &is_bare);
        if (!scale)
            return fail(error, ERROR_USAGE, "'%s' has an unknown unit; %s", text, advice);
        if (is_bare && (part > 0 || *cursor))
            return fail(error, ERROR_USAGE, "a part of '%s' has no unit; %s", text, advice);
        for (value *= scale; exponent < 0; exponent++)
            value = (value + (exponent == -1 ? 5 : 0)) / 10;
        for (; exponent > 0 && value <= MAX_TIME; exponent--)
            value *= 10;
        if ((total += value) > MAX_TIME)
            return fail(error, ERROR_USAGE, "'%s' is too large; the limit is 2^62", text);
    }
    *result = (int64_t)(is_negative ? -total : total);
    return true;
}

bool parse_time(const char *text, int64_t *ns, GError **error)
{
    return parse_quantity(text, time_units,
                          "write a time such as 1.5s or 1s500ms, in ns, us, ms, s, m or h", ns,
                          error);
}

bool parse_size(const char *text, int64_t *bytes, GError **error)
{
    return parse_quantity(text, size_units, "write a size such as 4096, 96KiB or 1.5MB", bytes,
                          error);
}

bool parse_integer(const char *text, int64_t least, int64_t most, int64_t *value, GError **error)
{
    g_autofree char *number = g_strstrip(g_strdup(text));
    gint64 parsed;
    if (!g_ascii_string_to_signed(number, 10, INT64_MIN, INT64_MAX, &parsed, NULL))
        return fail(error, ERROR_USAGE, "'%s' is not a whole number", text);
    if (parsed < least || parsed > most)
        return fail(error, ERROR_USAGE, "%s is %s %" PRId64, number,
                    parsed < least ? "below" : "above", parsed < least ? least : most);
    *value = parsed;
    return true;
}

struct label decimal_shifted(int64_t value, int digits)
{
    char reversed[32];
    int length = 0;
    for (uint64_t rest = value < 0 ? -(uint64_t)value : (uint64_t)value; rest || length <= digits;
         rest /= 10)
        reversed[length++] = (char)('0' + rest % 10);
    struct label label;
    char *out = label.text;
    if (value < 0)
        *out++ = '-';
    while (length > 0) {
        if (length == digits)
            *out++ = '.';
        *out++ = reversed[--length];
    }
    *out = '\0';
    return label;
}

struct label decimal_rounded(double value, int decimals)
{
    double scaled = round(value * pow(10, decimals));
    if (fabs(scaled) < 9e18)
        return decimal_shifted((int64_t)scaled, decimals);
    struct label label;
    g_ascii_formatd(label.text, sizeof label.text, fabs(value) < 1e30 ? "%.1f" : "%g", value);
    return label;
}

struct label with_separators(struct label number)
{
    const char *in = number.text;
    size_t sign = *in == '-', whole = sign + strspn(in + sign, "0123456789");
    struct label label;
    char *out = label.text;
    for (size_t i = 0; in[i]; i++) {
        if (i > sign && i < whole && (whole - i) % 3 == 0)
            *out++ = ',';
        *out++ = in[i];
    }
    *out = '\0';
    return label;
}

struct label readable_count(int64_t count)
{
    return with_separators(decimal_shifted(count, 0));
}

static struct label readable(double value, const char *const *units)
{
    size_t unit = 0;
    for (; units[unit + 1] && fabs(value) >= 999.5; unit++)
        value /= 1000;
    int decimals = fabs(value) >= 99.95 ? 0 : fabs(value) >= 9.995 ? 1 : 2;
    struct label label =
        with_separators(decimal_rounded(value, !unit && value == rint(value) ? 0 : decimals));
    g_strlcat(label.text, units[unit], sizeof label.text);
    return label;
}

struct label readable_duration(double ns)
{
    return readable(ns, (const char *[]){" ns", " us", " ms", " s", NULL});
}

struct label readable_size(double bytes)
{
    return readable(bytes, (const char *[]){" B", " kB", " MB", " GB", " TB", NULL});
}

struct label typed_time(int64_t ns)
{
    int64_t size = llabs(ns);
    if (size < 1000000)
        return decimal_shifted(ns, 0);
    struct label label = decimal_shifted(ns, size < 1000000000 ? 6 : 9);
    char *end = strchr(label.text, '\0');
    while (end[-1] == '0')
        end--;
    end -= end[-1] == '.';
    g_strlcpy(end, size < 1000000000 ? "ms" : "s", 3);
    return label;
}

struct label unit_time(int64_t ns)
{
    struct label label = typed_time(ns);
    if (!is_plainly_nanoseconds(ns))
        g_strlcat(label.text, "ns", sizeof label.text);
    return label;
}

struct label typed_window(int64_t start, int64_t end)
{
    bool has_units = llabs(start) >= 1000000 || llabs(end) >= 1000000;
    struct label label = has_units ? unit_time(start) : typed_time(start);
    g_strlcat(label.text, "/", sizeof label.text);
    g_strlcat(label.text, (has_units ? unit_time(end) : typed_time(end)).text, sizeof label.text);
    return label;
}
