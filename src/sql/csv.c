#include "sql/csv.h"

#include "base/units.h"
#include "sql/user_table.h"

#include <string.h>

/** Reads one record's fields, or returns false at a quote that never closes. */
static bool read_record(const char **cursor, GPtrArray *fields)
{
    const char *text = *cursor;
    g_ptr_array_set_size(fields, 0);
    do {
        GString *field = g_string_new(NULL);
        bool is_quoted = *text == '"';
        for (text += is_quoted; is_quoted && *text && (*text != '"' || *++text == '"'); text++)
            g_string_append_c(field, *text);
        size_t rest = strcspn(text, ",\r\n");
        g_ptr_array_add(fields,
                        g_string_free(g_string_append_len(field, text, (gssize)rest), FALSE));
        if (is_quoted && !*text && (text[-1] != '"' || text - 1 == *cursor))
            return false;
        text += rest;
    } while (*text == ',' && text++);
    *cursor = text + strspn(text, "\r\n");
    return true;
}

static struct cell typed_cell(const char *text, const GRegex *number)
{
    int64_t integer;
    if (!g_regex_match(number, text, 0, NULL))
        return name_cell(text);
    if (parse_integer(text, INT64_MIN + 1, INT64_MAX, &integer, NULL))
        return integer_cell(integer);
    /* An integer too long for 64 bits would lose digits as a real. */
    return strpbrk(text, ".eE") ? real_cell(g_ascii_strtod(text, NULL)) : text_cell(text);
}

bool add_csv_table(struct result *result, const char *name, const char *bytes, GError **error)
{
    g_autofree char *text = g_utf8_make_valid(bytes, -1);
    const char *cursor = text + (g_str_has_prefix(text, "\xef\xbb\xbf") ? 3 : 0);
    cursor += strspn(cursor, "\r\n");
    g_autoptr(GPtrArray) fields = g_ptr_array_new_with_free_func(g_free);
    if (!*cursor || !read_record(&cursor, fields))
        return fail(error, ERROR_INPUT, "it printed no header line; print CSV");
    if (fields->len == 1 && strpbrk(fields->pdata[0], ";\t"))
        return fail(error, ERROR_INPUT,
                    "its header has semicolons or tabs but no comma; print CSV with commas");
    size_t columns = fields->len;
    struct table *table = add_user_table(result, name, (const char *const *)fields->pdata, columns);
    g_autoptr(GRegex) number = g_regex_new("^-?(0|[1-9][0-9]*)(\\.[0-9]+)?([eE][-+]?[0-9]{1,2})?$",
                                           G_REGEX_DOLLAR_ENDONLY, 0, NULL);
    g_autofree struct cell *cells = g_new(struct cell, columns);
    for (size_t row = 1; *cursor; row++) {
        if (!read_record(&cursor, fields))
            return fail(error, ERROR_INPUT, "a quote in row %zu of its CSV never closes", row);
        if (fields->len != columns)
            return fail(error, ERROR_INPUT,
                        "row %zu of its CSV has %u field(s), but the header has %zu", row,
                        fields->len, columns);
        for (size_t i = 0; i < columns; i++)
            cells[i] = typed_cell(fields->pdata[i], number);
        if (!table_add(table, cells))
            break;
    }
    return true;
}
