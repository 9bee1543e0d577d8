#include "output/render.h"

#include "base/text.h"
#include "base/units.h"

#include <inttypes.h>
#include <jansson.h>
#include <string.h>

struct style style_of(const struct format *format, const struct table *table, bool is_terminal)
{
    bool is_for_people = format_is_for_people(format->type) && !format->is_raw;
    /* Scripts read NVIDIA's columns from a pipe, so those keep their exact form there. */
    bool is_nvidia = table->spec.flags & TABLE_NVIDIA;
    return (struct style){format, table->spec.flags, is_for_people && (!is_nvidia || is_terminal),
                          is_for_people, is_for_people};
}

static bool is_time(const struct column *column)
{
    return column->type == COLUMN_DURATION || column->type == COLUMN_TIME;
}

static bool is_size(const struct column *column)
{
    return column->type == COLUMN_BYTES || column->type == COLUMN_RATE;
}

/** NULL for plain bytes, or for readable sizes. */
static const struct size_unit *size_unit_of(const struct style *style)
{
    static const struct size_unit bytes = {"B", 1}, megabytes = {"MB", 1000000};
    if (style->format->size || style->is_readable || !(style->table_flags & TABLE_NVIDIA))
        return style->format->size;
    return style->table_flags & TABLE_WHOLE_BYTES ? &bytes : &megabytes;
}

static void render_nvidia_title(GString *out, const struct style *style,
                                const struct column *column)
{
    const struct time_unit *time = style->format->time;
    const struct size_unit *size = size_unit_of(style);
    g_string_append(out, column->name);
    if (column->type == COLUMN_PERCENT)
        g_string_append(out, " (%)");
    else if (is_time(column) && (time || !style->is_readable))
        g_string_append_printf(out, " (%s)", time ? time->name : "ns");
    else if (is_size(column) && size)
        g_string_append_printf(out, column->type == COLUMN_RATE ? " (%s/s)" : " (%s)", size->name);
}

void render_title(GString *out, const struct style *style, const struct column *column)
{
    if (style->table_flags & TABLE_NVIDIA) {
        render_nvidia_title(out, style, column);
        return;
    }
    if (style->is_for_people && column->flags & FILE_NUMBER) {
        g_string_append(out, "file");
        return;
    }
    size_t start = out->len;
    const char *suffix = strrchr(column->name, '_'), *unit = suffix ? suffix + 1 : NULL;
    bool is_prose = style->is_for_people && !(style->table_flags & TABLE_VERBATIM);
    if (is_time(column) && g_strcmp0(unit, "ns") == 0)
        unit = style->format->time ? style->format->time->name : style->is_readable ? NULL : unit;
    else if (is_size(column) && g_strcmp0(unit, "bytes") == 0)
        unit = style->format->size ? style->format->size->name : style->is_readable ? NULL : unit;
    else if (is_prose && g_strcmp0(unit, "pct") == 0)
        unit = "%";
    g_string_append_len(out, column->name, suffix ? suffix - column->name : -1);
    if (unit)
        g_string_append(g_string_append_c(out, '_'), unit);
    if (is_prose)
        g_strdelimit(out->str + start, "_", ' ');
}

static struct label print_real(double value)
{
    struct label label;
    g_ascii_formatd(label.text, sizeof label.text, "%.15g", value);
    return label;
}

/** Printing is slow, and long tables repeat few values. */
static struct label exact_real(double value)
{
    enum { RECENT_BITS = 6 };
    static _Thread_local struct {
        uint64_t bits;
        struct label label;
    } recent[1 << RECENT_BITS];
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    size_t slot = bits * 0x9e3779b97f4a7c15 >> (64 - RECENT_BITS);
    if (recent[slot].bits != bits || !*recent[slot].label.text) {
        recent[slot].bits = bits;
        recent[slot].label = print_real(value);
    }
    return recent[slot].label;
}

/** Three or four significant digits, without an exponent where that is short. */
static struct label readable_real(double value)
{
    if (value == rint(value) && fabs(value) < 1e15)
        return decimal_shifted((int64_t)value, 0);
    if (fabs(value) >= 0.01)
        return decimal_rounded(value, fabs(value) >= 1000  ? 0
                                      : fabs(value) >= 100 ? 1
                                      : fabs(value) >= 1   ? 2
                                                           : 3);
    struct label label;
    g_ascii_formatd(label.text, sizeof label.text, "%.2e", value);
    return label;
}

static struct label time_label(const struct style *style, const struct column *column,
                               struct cell cell)
{
    int digits = style->format->time ? style->format->time->digits : 0;
    if (style->is_readable && !style->format->time) {
        if (column->type == COLUMN_DURATION || cell.type != CELL_INTEGER)
            return readable_duration(cell_number(cell));
        struct label label = decimal_shifted(cell.integer, 9);
        g_strlcat(label.text, "s", sizeof label.text);
        return label;
    }
    if (cell.type == CELL_INTEGER)
        return decimal_shifted(cell.integer, digits);
    double value = cell.real / pow(10, digits);
    return style->table_flags & TABLE_NVIDIA || style->is_for_people
               ? decimal_rounded(value, MAX(digits, 1))
               : exact_real(value);
}

static struct label size_label(const struct style *style, const struct column *column,
                               struct cell cell)
{
    const struct size_unit *unit = size_unit_of(style);
    if (!unit && style->is_readable) {
        struct label label = readable_size(cell_number(cell));
        g_strlcat(label.text, column->type == COLUMN_RATE ? "/s" : "", sizeof label.text);
        return label;
    }
    if (unit && unit->bytes > 1)
        return decimal_rounded(cell_number(cell) / (double)unit->bytes, 3);
    return cell.type == CELL_INTEGER ? decimal_shifted(cell.integer, 0)
                                     : decimal_rounded(cell.real, 1);
}

static struct label number_label(const struct style *style, const struct column *column,
                                 struct cell cell)
{
    if (is_time(column))
        return time_label(style, column, cell);
    if (is_size(column))
        return size_label(style, column, cell);
    if (cell.type == CELL_INTEGER)
        return decimal_shifted(cell.integer, 0);
    if (style->table_flags & TABLE_NVIDIA ||
        (style->is_for_people && column->type == COLUMN_PERCENT))
        return decimal_rounded(cell.real, 1);
    return style->is_for_people && column->type != COLUMN_ANY ? readable_real(cell.real)
                                                              : exact_real(cell.real);
}

void render_number(GString *out, const struct style *style, const struct column *column,
                   struct cell cell)
{
    if (column->type == COLUMN_ADDRESS && cell.type == CELL_INTEGER) {
        g_string_append_printf(out, "0x%" PRIX64, (uint64_t)cell.integer);
        return;
    }
    struct label label = number_label(style, column, cell);
    /* A readable time can be pasted into --time, which commas would prevent. */
    bool is_amount = column->type != COLUMN_ID && column->type != COLUMN_ANY &&
                     !(column->type == COLUMN_TIME && style->is_readable);
    if (style->is_for_people && column->flags & SIGNED && cell_number(cell) > 0)
        g_string_append_c(out, '+');
    g_string_append(out,
                    style->has_separators && is_amount ? with_separators(label).text : label.text);
}

void append_json_string(GString *out, const char *text)
{
    const char *end = text;
    while (*end >= ' ' && *end < 0x7f && *end != '"' && *end != '\\')
        end++;
    if (!*end) {
        g_string_append_c(g_string_append_len(g_string_append_c(out, '"'), text, end - text), '"');
        return;
    }
    /* In ASCII, so that no character can act on a terminal. */
    json_auto_t *string = json_string(text);
    g_autofree char *encoded = json_dumps(string, JSON_ENCODE_ANY | JSON_ENSURE_ASCII);
    g_string_append(out, encoded ? encoded : "\"\"");
}

void append_html(GString *out, const char *text)
{
    g_autoptr(GString) printable = g_string_new(NULL);
    append_printable(printable, text, "\n\t");
    g_autofree char *escaped = g_markup_escape_text(printable->str, -1);
    g_string_append(out, escaped);
}

void append_html_element(GString *out, const char *tag, const char *attributes, const char *text)
{
    g_string_append_printf(out, "<%s%s>", tag, attributes);
    append_html(out, text);
    g_string_append_printf(out, "</%s>", tag);
}
