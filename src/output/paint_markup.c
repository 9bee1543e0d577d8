/* The `markdown`, `hdoc` and `htable` formats. */
#include "output/grid.h"

#include "base/text.h"

#include <string.h>

/* In characters: a text that is never wrapped, and a row that fits a phone. */
enum { WIDEST_SHORT_TEXT = 14, PHONE_WIDTH = 44 };

/* Browsers are slow to stack the rows of a longer table. */
enum { MOST_STACKED_ROWS = 200 };

static const char html_style[] =
    ":root { color-scheme: light dark; -webkit-text-size-adjust: 100%; }\n"
    "body { font: 14px/1.45 system-ui, sans-serif; margin: 2em; overflow-wrap: anywhere; }\n"
    "h2 { font-size: 1.1em; margin: 1.8em 0 0.1em; }\n"
    "p { margin: 0 0 0.6em; opacity: 0.75; }\n"
    ".note { margin: 0.6em 0 0; }\n"
    /* A table that is too wide scrolls by itself. Covers that move with it bare a shadow on each
       side where there is more. */
    "table { display: block; overflow-x: auto; border-collapse: collapse;\n"
    "  font-variant-numeric: tabular-nums; background:\n"
    "    linear-gradient(Canvas, Canvas) left / 1em 100% no-repeat local,\n"
    "    linear-gradient(Canvas, Canvas) right / 1em 100% no-repeat local,\n"
    "    linear-gradient(90deg, #8888, #8880) left / 0.9em 100% no-repeat,\n"
    "    linear-gradient(90deg, #8880, #8888) right / 0.9em 100% no-repeat; }\n"
    "tr { border-bottom: 1px solid #8884; }\n"
    "th, td { padding: 0.25em 0.7em; text-align: left; vertical-align: top; }\n"
    "th { vertical-align: bottom; overflow-wrap: normal; }\n"
    "td { white-space: pre; }\n"
    "td.long { min-width: 10em; white-space: pre-wrap; }\n"
    "td svg { display: block; }\n"
    ".number { text-align: right; }\n"
    "@media (max-width: 600px) {\n"
    "  body { margin: 1em; }\n"
    "  th, td { padding: 0.2em 0.4em; }\n"
    "  table { font-size: 13px; }\n"
    "  @supports (grid-template-columns: subgrid) {\n"
    "    .stacked { display: grid; grid-template-columns: repeat(99, auto) 1fr; }\n"
    "    .stacked :is(tbody, tr) { display: grid; grid-column: 1 / -1;\n"
    "      grid-template-columns: subgrid; align-items: end; }\n"
    "    .stacked .long { grid-column: 1 / -1; order: -1; position: sticky; left: 0;\n"
    "      max-width: 88vw; padding-bottom: 0; }\n"
    "    .stacked .long:empty { display: none; }\n"
    "  }\n"
    "}\n"
    "@media print { table { overflow: visible; background: none; font-size: 11px; } }\n";

/** A cell's text before any escaping. */
static char *plain_text(const struct writer *writer, const struct grid_column *plan,
                        const char *text)
{
    GString *plain = g_string_new(NULL);
    if (plan->column->type == COLUMN_STRIP && writer->style.is_for_people)
        append_strip(plain, text, strlen(text));
    else
        append_fitted(plain, text,
                      plan->is_cut && !(plan->column->flags & PARAGRAPH) ? plan->width : SIZE_MAX);
    return g_string_free(plain, FALSE);
}

static void append_markdown(GString *out, const char *text)
{
    g_autoptr(GString) printable = g_string_new(NULL);
    append_printable(printable, text, "");
    for (text = printable->str; *text == ' '; text++)
        g_string_append(out, "&nbsp;");
    for (const char *start = text; *text; text++) {
        /* An underscore within a word is no emphasis, and kernel names are full of them. */
        bool is_inside_word = text > start && g_ascii_isalnum(text[-1]) && g_ascii_isalnum(text[1]);
        if (*text == '<' || *text == '>' || *text == '&')
            g_string_append(out, *text == '<' ? "&lt;" : *text == '>' ? "&gt;" : "&amp;");
        else if (strchr("\\`*[]|~$#@", *text) || (*text == '_' && !is_inside_word))
            g_string_append_c(g_string_append_c(out, '\\'), *text);
        else
            g_string_append_c(out, *text);
    }
}

static void begin_markdown(struct writer *writer, bool has_rows)
{
    GString *out = writer->pending;
    const struct table_spec *spec = &writer->table->spec;
    g_string_append(out, writer->table_count ? "\n" : "");
    if (spec->title && writer->options.has_several_tables) {
        append_markdown(g_string_append(out, "### "), spec->title);
        g_string_append(out, "\n\n");
    }
    for (size_t i = 0; i < writer->grid->count; i++)
        append_markdown(g_string_append(out, i ? " | " : "| "), writer->grid->columns[i].title);
    g_string_append(out, writer->grid->count ? " |\n" : "");
    for (size_t i = 0; i < writer->grid->count; i++)
        g_string_append(out,
                        writer->grid->columns[i].is_right_aligned && has_rows ? "|--:" : "|---");
    g_string_append(out, writer->grid->count ? "|\n" : "");
}

static void markdown_row(struct writer *writer, char *const *texts)
{
    for (size_t i = 0; i < writer->grid->count; i++) {
        g_autofree char *text =
            plain_text(writer, &writer->grid->columns[i], texts[writer->grid->columns[i].index]);
        append_markdown(g_string_append(writer->pending, i ? " | " : "| "), text);
    }
    g_string_append(writer->pending, " |\n");
}

static void end_markdown(struct writer *writer)
{
    if (writer->table->spec.caption) {
        append_markdown(g_string_append(writer->pending, writer->grid->count ? "\n" : ""),
                        writer->table->spec.caption);
        g_string_append_c(writer->pending, '\n');
    }
}

const struct painter markdown_painter = {begin_markdown, markdown_row, end_markdown};

/** Block characters in the colour of the text would look like a redaction. It needs no style. */
static void append_strip_picture(GString *out, const char *digits)
{
    size_t count = strlen(digits);
    g_string_append_printf(out,
                           "<svg width=\"240\" height=\"20\" viewBox=\"0 0 %zu 8\" "
                           "preserveAspectRatio=\"none\" role=\"img\" aria-label=\"Eighths: ",
                           count);
    append_html(out, digits);
    g_string_append_printf(
        out, "\"><path fill=\"#8883\" d=\"M0 0h%zuv8H0z\"/><path fill=\"#3a9188\" d=\"", count);
    for (size_t i = 0; i < count; i++)
        if (digits[i] > '0' && digits[i] <= '8')
            g_string_append_printf(out, "M%zu 8v-%ch.85V8z", i, digits[i]);
    g_string_append(out, "\"/></svg>");
}

/** The last text usually names the row, so it must not scroll out of sight either. */
static bool is_long(const struct grid *grid, const struct grid_column *plan)
{
    return !plan->is_right_aligned &&
           (plan->width > WIDEST_SHORT_TEXT || plan == &grid->columns[grid->count - 1]);
}

/** Whether a phone shows each long text on a line of its own, above the rest of its row. */
static bool is_stacked(const struct grid *grid)
{
    size_t width = 0, long_count = 0;
    for (size_t i = 0; i < grid->count; i++) {
        width += grid->columns[i].width + 2;
        long_count += is_long(grid, &grid->columns[i]);
    }
    return long_count && grid->count > 2 && width > PHONE_WIDTH &&
           grid->held->len <= MOST_STACKED_ROWS;
}

static void append_html_row(struct writer *writer, char *const *texts)
{
    GString *out = g_string_append(writer->pending, "<tr>");
    for (const struct grid_column *plan = writer->grid->columns;
         plan < writer->grid->columns + writer->grid->count; plan++) {
        const char *class = plan->is_right_aligned        ? " class=\"number\""
                            : is_long(writer->grid, plan) ? " class=\"long\""
                                                          : "";
        const char *text = texts ? texts[plan->index] : plan->title;
        if (texts && *text && plan->column->type == COLUMN_STRIP && writer->style.is_for_people) {
            g_string_append_printf(out, "<td%s>", class);
            append_strip_picture(out, text);
            g_string_append(out, "</td>");
        } else {
            append_html_element(out, texts ? "td" : "th", class, text);
        }
    }
    g_string_append(out, "</tr>\n");
}

static void begin_html(struct writer *writer, bool has_rows G_GNUC_UNUSED)
{
    const struct table_spec *spec = &writer->table->spec;
    if (writer->options.format.type == FORMAT_HDOC || writer->options.has_several_tables) {
        if (spec->title)
            append_html_element(writer->pending, "h2", "", spec->title);
        if (spec->caption)
            append_html_element(writer->pending, "p", "", spec->caption);
        g_string_append_c(writer->pending, '\n');
    }
    if (!writer->grid->count)
        return;
    g_string_append(writer->pending,
                    is_stacked(writer->grid) ? "<table class=\"stacked\">\n" : "<table>\n");
    if (!writer->options.format.no_header)
        append_html_row(writer, NULL);
}

static void end_html(struct writer *writer)
{
    g_string_append(writer->pending, writer->grid->count ? "</table>\n" : "");
}

const struct painter html_painter = {begin_html, append_html_row, end_html};

void begin_html_document(GString *out, const char *title)
{
    g_string_append(out, "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
                         "<meta name=\"viewport\" content=\"width=device-width\">\n");
    append_html_element(out, "title", "", title);
    g_string_append_printf(out, "\n<style>\n%s</style>\n", html_style);
}

void append_note(GString *out, enum format_type type, const char *note)
{
    g_autofree char *text = g_strconcat("Note: ", note, NULL);
    if (type == FORMAT_MARKDOWN)
        append_markdown(g_string_append_c(out, '\n'), text);
    else
        append_html_element(out, "p", " class=\"note\"", text);
    g_string_append_c(out, '\n');
}
