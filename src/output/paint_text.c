/* The `column` and `table` formats. */
#include "output/grid.h"

#include "base/text.h"

#include <string.h>

enum { BAR_WIDTH = 10, GAP = 2, NARROWEST_TEXT = 12, ROOMY_TEXT = 24 };

#define BOLD "\x1b[1m"
#define DIM "\x1b[2m"
#define ACCENT "\x1b[36m"

static void paint(struct writer *writer, const char *code)
{
    if (writer->options.has_colour)
        g_string_append(writer->pending, code);
}

static void unpaint(struct writer *writer)
{
    paint(writer, "\x1b[0m");
}

static void pad(GString *out, size_t count, char with)
{
    while (count--)
        g_string_append_c(out, with);
}

static bool is_boxed(const struct writer *writer)
{
    return writer->options.format.type == FORMAT_TABLE;
}

static bool is_list(const struct writer *writer)
{
    return writer->table->spec.flags & TABLE_LIST && !is_boxed(writer) &&
           writer->style.is_for_people;
}

static size_t total_width(const struct writer *writer)
{
    size_t total = is_boxed(writer) ? 1 : 0;
    for (size_t i = 0; i < writer->grid->count; i++)
        total += writer->grid->columns[i].width +
                 (writer->grid->columns[i].has_bar ? BAR_WIDTH + 1 : 0) +
                 (is_boxed(writer) ? 3
                  : i              ? GAP
                                   : 0);
    return total;
}

/** Takes from the widest names and strips, one column at a time, but not below `narrowest`. */
static void shrink(struct writer *writer, size_t narrowest)
{
    for (size_t total = total_width(writer); total > writer->options.width; total--) {
        struct grid_column *widest = NULL;
        for (struct grid_column *plan = writer->grid->columns;
             plan < writer->grid->columns + writer->grid->count; plan++)
            if ((plan->is_cut || plan->column->type == COLUMN_STRIP) && plan->width > narrowest &&
                (!widest || plan->width > widest->width))
                widest = plan;
        if (!widest)
            return;
        widest->width--;
    }
}

static void fit_terminal(struct writer *writer)
{
    shrink(writer, ROOMY_TEXT);
    if (total_width(writer) > writer->options.width)
        for (size_t i = 0; i < writer->grid->count; i++)
            writer->grid->columns[i].has_bar = false;
    shrink(writer, NARROWEST_TEXT);
}

static void append_bar(struct writer *writer, const char *percentage)
{
    static const char *const partial[] = {"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"};
    double value = g_ascii_strtod(percentage, NULL);
    size_t eighths = (size_t)(CLAMP(value, 0, 100) * BAR_WIDTH * 8 / 100 + 0.5);
    paint(writer, ACCENT);
    g_string_append_c(writer->pending, ' ');
    for (size_t i = 0; i < eighths / 8; i++)
        g_string_append(writer->pending, "█");
    pad(g_string_append(writer->pending, partial[eighths % 8]), BAR_WIDTH - (eighths + 7) / 8, ' ');
    unpaint(writer);
}

static void append_cell(struct writer *writer, const struct grid_column *plan, const char *text,
                        bool is_title)
{
    GString *out = writer->pending;
    bool is_last = plan == &writer->grid->columns[writer->grid->count - 1];
    if (plan->column->type == COLUMN_STRIP && !is_title && writer->style.is_for_people) {
        paint(writer, ACCENT);
        append_strip(out, text, plan->width);
        unpaint(writer);
        pad(out, *text ? 0 : plan->width, ' ');
        return;
    }
    /* A streamed table's later names may be longer than those that set the width. */
    size_t room = is_last && !is_boxed(writer) && !writer->options.is_terminal &&
                          !writer->options.format.width_count
                      ? MAX(plan->width, 100)
                      : plan->width;
    size_t width = display_width(text);
    pad(out, plan->is_right_aligned ? plan->width - MIN(width, plan->width) : 0, ' ');
    width = append_fitted(out, text, plan->is_cut ? room : SIZE_MAX);
    pad(out, plan->is_right_aligned ? 0 : plan->width - MIN(width, plan->width), ' ');
    if (plan->has_bar && is_title)
        pad(out, BAR_WIDTH + 1, ' ');
    else if (plan->has_bar)
        append_bar(writer, text);
}

static void end_line(GString *out)
{
    while (out->len && out->str[out->len - 1] == ' ')
        g_string_truncate(out, out->len - 1);
    g_string_append_c(out, '\n');
}

static void append_line(struct writer *writer, char *const *texts)
{
    GString *out = writer->pending;
    for (size_t i = 0; i < writer->grid->count; i++) {
        const struct grid_column *plan = &writer->grid->columns[i];
        g_string_append(out, is_boxed(writer) ? (i ? " | " : "| ") : i ? "  " : "");
        if (texts) {
            append_cell(writer, plan, texts[plan->index], false);
            continue;
        }
        g_autoptr(GString) title = g_string_new(NULL);
        append_printable(title, plan->title, "");
        append_cell(writer, plan, title->str, true);
    }
    end_line(g_string_append(out, is_boxed(writer) ? " |" : ""));
}

static void append_rule(struct writer *writer)
{
    GString *out = writer->pending;
    for (size_t i = 0; i < writer->grid->count; i++) {
        g_string_append(out, is_boxed(writer) ? "+" : i ? "  " : "");
        pad(out,
            writer->grid->columns[i].width +
                (writer->grid->columns[i].has_bar ? BAR_WIDTH + 1 : 0) + (is_boxed(writer) ? 2 : 0),
            '-');
    }
    g_string_append(out, is_boxed(writer) ? "+\n" : "\n");
}

static void append_heading(struct writer *writer)
{
    const struct table_spec *spec = &writer->table->spec;
    if (!spec->title)
        return;
    g_autoptr(GString) title = g_string_new(NULL);
    g_autoptr(GString) caption = g_string_new(NULL);
    append_printable(title, spec->title, "");
    if (spec->flags & TABLE_NVIDIA)
        g_string_append_printf(title, " (%s)", spec->name);
    append_printable(caption, spec->caption ? spec->caption : "", "");
    paint(writer, BOLD);
    g_string_append(g_string_append(writer->pending, title->str), caption->len ? ". " : "");
    unpaint(writer);
    paint(writer, DIM);
    append_wrapped(writer->pending, caption->str, display_width(title->str) + 2, 0,
                   writer->options.width);
    unpaint(writer);
    g_string_append_c(writer->pending, '\n');
}

static void begin(struct writer *writer, bool has_rows)
{
    writer->grid->painted = 0;
    if (writer->options.is_terminal && !writer->options.format.width_count)
        fit_terminal(writer);
    g_string_append(writer->pending, writer->table_count ? "\n" : "");
    if (!writer->options.format.no_header)
        append_heading(writer);
    if (!has_rows && !writer->options.format.no_header)
        g_string_append(writer->pending, "Nothing in this selection.\n");
    if (!has_rows || is_list(writer) || !writer->grid->count)
        return;
    if (is_boxed(writer))
        append_rule(writer);
    if (writer->options.format.no_header ||
        (writer->table->spec.flags & TABLE_HEADLESS && !is_boxed(writer)))
        return;
    paint(writer, BOLD);
    append_line(writer, NULL);
    unpaint(writer);
    if (is_boxed(writer) || writer->table->spec.flags & TABLE_NVIDIA)
        append_rule(writer);
}

/** The short cells on one line, then each PARAGRAPH cell below it. */
static void append_paragraph(struct writer *writer, char *const *texts)
{
    GString *out = writer->pending;
    size_t start = out->len;
    const struct grid_column *end = writer->grid->columns + writer->grid->count;
    for (const struct grid_column *plan = writer->grid->columns; plan < end; plan++) {
        if (plan->column->flags & PARAGRAPH || !*texts[plan->index])
            continue;
        paint(writer, plan == writer->grid->columns ? ACCENT : "");
        g_string_append_printf(out, "%s%s%s  ", plan->column->type == COLUMN_ID ? plan->title : "",
                               plan->column->type == COLUMN_ID ? " " : "", texts[plan->index]);
        unpaint(writer);
    }
    size_t indent = out->len > start ? 2 : 0;
    if (indent)
        end_line(out);
    for (const struct grid_column *plan = writer->grid->columns; plan < end; plan++) {
        const char *text = texts[plan->index];
        if (!(plan->column->flags & PARAGRAPH) || !*text)
            continue;
        if (plan->column->flags & UNCUT)
            g_string_append(out, text);
        else
            append_wrapped(g_string_append(out, indent ? "  " : ""), text, indent, indent,
                           writer->options.width);
        g_string_append(out, g_str_has_suffix(text, "\n") ? "" : "\n");
    }
}

static void row(struct writer *writer, char *const *texts)
{
    if (is_list(writer) && writer->table->spec.flags & TABLE_SPACED && writer->grid->painted++)
        g_string_append_c(writer->pending, '\n');
    (is_list(writer) ? append_paragraph : append_line)(writer, texts);
}

static void end(struct writer *writer)
{
    if (is_boxed(writer) && writer->rows && writer->grid->count)
        append_rule(writer);
    if (grid_footnote(writer))
        g_string_append_printf(writer->pending, "%s\n", grid_footnote(writer));
}

const struct painter text_painter = {begin, row, end};
