/* The `markdown`, `hdoc` and `htable` formats. */
#include "output/grid.h"

#include "base/text.h"

#include <string.h>

const char html_style[] =
    ":root { color-scheme: light dark; }\n"
    "body { font: 14px/1.45 system-ui, sans-serif; margin: 2em; }\n"
    "h2 { font-size: 1.1em; margin: 1.8em 0 0.1em; overflow-wrap: anywhere; }\n"
    "p { margin: 0 0 0.6em; opacity: 0.75; }\n"
    ".note { margin: 0.6em 0 0; }\n"
    "table { border-collapse: collapse; font-variant-numeric: tabular-nums; }\n"
    "th, td { padding: 0.25em 0.7em; text-align: left; vertical-align: top; border-bottom: 1px "
    "solid #8884; }\n"
    "td { white-space: pre-wrap; }\n"
    "td:last-child { overflow-wrap: anywhere; }\n"
    ".number { text-align: right; white-space: nowrap; }\n";

/** A cell's text before any escaping. */
static char *plain_text(const struct writer *writer, const struct grid_column *plan,
                        const char *text, bool cuts)
{
    GString *plain = g_string_new(NULL);
    if (plan->column->type == COLUMN_STRIP && writer->style.is_for_people)
        append_strip(plain, text, strlen(text));
    else
        append_fitted(plain, text,
                      cuts && plan->is_cut && !(plan->column->flags & PARAGRAPH) ? plan->width
                                                                                 : SIZE_MAX);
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
        g_autofree char *text = plain_text(writer, &writer->grid->columns[i],
                                           texts[writer->grid->columns[i].index], true);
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

static void append_element(GString *out, const char *tag, const char *attributes, const char *text)
{
    g_string_append_printf(out, "<%s%s>", tag, attributes);
    append_html(out, text);
    g_string_append_printf(out, "</%s>", tag);
}

static void append_html_row(struct writer *writer, char *const *texts)
{
    g_string_append(writer->pending, "<tr>");
    for (const struct grid_column *plan = writer->grid->columns;
         plan < writer->grid->columns + writer->grid->count; plan++) {
        g_autofree char *text =
            texts ? plain_text(writer, plan, texts[plan->index], false) : g_strdup(plan->title);
        append_element(writer->pending, texts ? "td" : "th",
                       plan->is_right_aligned ? " class=\"number\"" : "", text);
    }
    g_string_append(writer->pending, "</tr>\n");
}

static void begin_html(struct writer *writer, bool has_rows G_GNUC_UNUSED)
{
    const struct table_spec *spec = &writer->table->spec;
    if (writer->options.format.type == FORMAT_HDOC || writer->options.has_several_tables) {
        if (spec->title)
            append_element(writer->pending, "h2", "", spec->title);
        if (spec->caption)
            append_element(writer->pending, "p", "", spec->caption);
        g_string_append_c(writer->pending, '\n');
    }
    if (!writer->grid->count)
        return;
    g_string_append(writer->pending, "<table>\n");
    if (!writer->options.format.no_header)
        append_html_row(writer, NULL);
}

static void end_html(struct writer *writer)
{
    g_string_append(writer->pending, writer->grid->count ? "</table>\n" : "");
}

const struct painter html_painter = {begin_html, append_html_row, end_html};

void append_note(GString *out, enum format_type type, const char *note)
{
    g_autofree char *text = g_strconcat("Note: ", note, NULL);
    if (type == FORMAT_MARKDOWN)
        append_markdown(g_string_append_c(out, '\n'), text);
    else
        append_element(out, "p", " class=\"note\"", text);
    g_string_append_c(out, '\n');
}
