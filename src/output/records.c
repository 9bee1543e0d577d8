/* CSV, TSV, JSON and JSON Lines. */
#include "output/writer.h"

#include "base/text.h"

#include <jansson.h>
#include <string.h>

static bool is_json(const struct writer *writer)
{
    return writer->options.format.type >= FORMAT_JSON;
}

static void append_field(const struct writer *writer, const char *text)
{
    GString *out = writer->pending;
    const struct format *format = &writer->options.format;
    g_autoptr(GString) printable = NULL;
    if (writer->options.is_terminal) {
        append_printable(printable = g_string_new(NULL), text, "\n\t");
        text = printable->str;
    }
    bool is_csv = format->type == FORMAT_CSV;
    /* A leading quote would make a TSV reader take what follows as one quoted field. */
    bool needs_quotes = is_csv ? strpbrk(text, ",\"\r\n") != NULL : *text == '"';
    if (needs_quotes)
        g_string_append_c(out, '"');
    char first = text[strspn(text, " ")];
    if (first && strchr("=+-@\t\r", first))
        g_string_append_c(out, '\'');
    const char *special = is_csv ? "\"" : needs_quotes ? "\t\r\n\"" : "\t\r\n";
    for (size_t plain; text[plain = strcspn(text, special)]; text += plain + 1) {
        char c = text[plain];
        g_string_append_len(out, text, (gssize)plain);
        g_string_append(out, c == '"'                ? "\"\""
                             : !format->escapes_tabs ? " "
                             : c == '\t'             ? "\\t"
                             : c == '\n'             ? "\\n"
                                                     : "\\r");
    }
    g_string_append(out, text);
    if (needs_quotes)
        g_string_append_c(out, '"');
}

static void append_separator(const struct writer *writer, size_t column)
{
    if (column)
        g_string_append_c(writer->pending, writer->options.format.type == FORMAT_CSV ? ',' : '\t');
}

void records_begin(struct writer *writer)
{
    GString *out = writer->pending;
    bool is_first = writer->table_count++ == 0, is_named = writer->options.has_several_tables;
    for (size_t i = 0; is_json(writer) && i < writer->titles->len; i++) {
        GString *key = g_string_new(NULL);
        append_json_string(key, writer->titles->pdata[i]);
        g_free(writer->titles->pdata[i]);
        writer->titles->pdata[i] = g_string_free(g_string_append(key, ": "), FALSE);
    }
    if (writer->options.format.type == FORMAT_JSON) {
        if (is_named) {
            append_json_string(g_string_append(out, is_first ? "{\n" : ",\n"), writer->key);
            g_string_append(out, ": ");
        }
        g_string_append_c(out, '[');
    }
    if (is_json(writer))
        return;
    g_string_append(out, is_first ? "" : "\n");
    if (writer->options.format.no_header)
        return;
    if (is_named && !(writer->table->spec.flags & TABLE_NVIDIA)) {
        append_printable(g_string_append(out, "# "), writer->key, "");
        g_string_append_c(out, '\n');
    }
    for (size_t i = 0; i < writer->titles->len; i++) {
        append_separator(writer, i);
        append_field(writer, writer->titles->pdata[i]);
    }
    g_string_append_c(out, '\n');
}

static void append_json_cell(const struct writer *writer, const struct column *column,
                             struct cell cell)
{
    GString *out = writer->pending;
    if (cell.type == CELL_NULL) {
        g_string_append(out, writer->table->spec.flags & TABLE_NVIDIA ? "\"\"" : "null");
    } else if (cell.type == CELL_TEXT && column->type == COLUMN_JSON) {
        json_auto_t *value = json_loads(cell.text, JSON_DECODE_ANY | JSON_ALLOW_NUL, NULL);
        g_autofree char *text = json_dumps(value, JSON_ENCODE_ANY | JSON_ENSURE_ASCII);
        g_string_append(out, text ? text : "null");
    } else if (cell.type == CELL_TEXT) {
        append_json_string(out, cell.text);
    } else {
        const char *quote = column->type == COLUMN_ADDRESS ? "\"" : "";
        render_number(g_string_append(out, quote), &writer->style, column, cell);
        g_string_append(out, quote);
    }
}

static void add_json_row(struct writer *writer, const struct cell *cells)
{
    GString *out = writer->pending;
    bool is_line = writer->options.format.type == FORMAT_JSONL;
    g_string_append(out, is_line ? "{" : writer->rows ? ",\n  {" : "\n  {");
    if (is_line && writer->options.has_several_tables) {
        append_json_string(g_string_append(out, "\"table\": "), writer->key);
        g_string_append(out, ", ");
    }
    for (size_t i = 0; i < writer->table->column_count; i++) {
        g_string_append(g_string_append(out, i ? ", " : ""), writer->titles->pdata[i]);
        append_json_cell(writer, &writer->table->columns[i], cells[i]);
    }
    g_string_append(out, is_line ? "}\n" : "}");
}

void records_add(struct writer *writer, const struct cell *cells)
{
    if (is_json(writer)) {
        add_json_row(writer, cells);
        return;
    }
    for (size_t i = 0; i < writer->table->column_count; i++) {
        append_separator(writer, i);
        if (cells[i].type == CELL_TEXT)
            append_field(writer, cells[i].text);
        else if (cells[i].type != CELL_NULL)
            render_number(writer->pending, &writer->style, &writer->table->columns[i], cells[i]);
    }
    g_string_append_c(writer->pending, '\n');
}

void records_end(struct writer *writer)
{
    if (writer->options.format.type == FORMAT_JSON)
        g_string_append(writer->pending, writer->rows ? "\n]" : "]");
}
