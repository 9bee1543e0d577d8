#include "output/grid.h"

#include "base/kernel_names.h"
#include "base/text.h"

#include <string.h>

/* A streamed table's first rows decide its widths. Later numbers that are wider shift their row. */
enum { STREAMED_ROWS_HELD = 1000, ROWS_HELD = 100000, MAX_AUTOMATIC_WIDTH = 100, MAX_INDENT = 40 };

static const struct painter *painter_of(const struct writer *writer)
{
    enum format_type type = writer->options.format.type;
    return type == FORMAT_MARKDOWN ? &markdown_painter
           : type <= FORMAT_TABLE  ? &text_painter
                                   : &html_painter;
}

void append_strip(GString *out, const char *digits, size_t width)
{
    static const char *const blocks[] = {"·", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    size_t count = strlen(digits);
    for (size_t cell = 0; count && cell < width; cell++) {
        size_t first = cell * count / width, end = MAX((cell + 1) * count / width, first + 1),
               sum = 0;
        for (size_t i = first; i < end; i++)
            sum += CLAMP(digits[i] - '0', 0, 8);
        g_string_append(out, blocks[(sum + end - first - 1) / (end - first)]);
    }
}

size_t append_fitted(GString *out, const char *text, size_t width)
{
    size_t start = out->len;
    if (text[fitting_length(text, width)])
        g_string_append(g_string_append_len(out, text, (gssize)fitting_length(text, width - 1)),
                        "…");
    else
        g_string_append(out, text);
    return display_width(out->str + start);
}

const char *grid_footnote(const struct writer *writer)
{
    return writer->was_cut && !writer->options.limit ? "There are more rows; --limit 0 shows all."
                                                     : NULL;
}

void grid_begin(struct writer *writer)
{
    writer->grid =
        g_malloc0(sizeof *writer->grid + writer->table->column_count * sizeof(struct grid_column));
    writer->grid->held = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev);
}

static bool shortens_names(const struct writer *writer, const struct column *column)
{
    return column->flags & KERNEL_NAME && writer->style.is_for_people &&
           !writer->options.format.no_limit;
}

static bool is_left_out(const struct writer *writer)
{
    return writer->style.is_for_people &&
           writer->table->spec.flags & (TABLE_REPLACED | TABLE_MINOR);
}

static char **render_row(const struct writer *writer, const struct cell *cells)
{
    const struct table *table = writer->table;
    char **texts = g_new0(char *, table->column_count + 1);
    bool keeps_lines =
        table->spec.flags & TABLE_LIST && writer->options.format.type != FORMAT_MARKDOWN;
    for (size_t i = 0; i < table->column_count; i++) {
        GString *text = g_string_new(NULL);
        if (table->columns[i].flags & INDENTED && writer->style.is_for_people) {
            int64_t depth = cells[table_column(table, "depth")].integer;
            g_string_printf(text, "%*s", 2 * (int)MIN(depth, MAX_INDENT), "");
            if (depth > MAX_INDENT)
                g_string_append_printf(text, "[%d] ", (int)depth);
        }
        g_autofree char *shortened =
            cells[i].type == CELL_TEXT && shortens_names(writer, &table->columns[i])
                ? short_kernel_name(cells[i].text)
                : NULL;
        if (cells[i].type == CELL_TEXT)
            append_printable(text, shortened ?: cells[i].text, keeps_lines ? "\n\t" : "");
        else if (cells[i].type != CELL_NULL)
            render_number(text, &writer->style, &table->columns[i], cells[i]);
        texts[i] = g_string_free(text, FALSE);
    }
    return texts;
}

static void plan_column(struct writer *writer, size_t index, size_t position, bool is_complete)
{
    struct grid *grid = writer->grid;
    const struct format *format = &writer->options.format;
    const struct column *column = &writer->table->columns[index];
    struct grid_column plan = {index, column, writer->titles->pdata[index]};
    bool has_text = false;
    for (size_t row = 0; row < grid->held->len; row++) {
        const char *text = ((char **)grid->held->pdata[row])[index];
        plan.width = MAX(plan.width, display_width(text));
        has_text |= text[strspn(text, "0123456789.-e+")] != '\0';
    }
    int given = position < format->width_count ? format->widths[position] : AUTOMATIC_WIDTH;
    if (given == 0 ||
        (writer->style.is_for_people && column->flags & OPTIONAL && !plan.width && is_complete))
        return;
    bool is_text = column->type == COLUMN_TEXT || column->type == COLUMN_JSON ||
                   (column->type == COLUMN_ANY && has_text);
    plan.is_right_aligned = !is_text && column->type != COLUMN_STRIP;
    plan.is_cut = is_text && !format->no_limit && !(column->flags & UNCUT);
    plan.has_bar =
        column->flags & WITH_BAR && writer->options.is_terminal && writer->style.is_for_people;
    plan.width = MAX(plan.width, format->no_header ? 1 : MAX(display_width(plan.title), 1));
    if (plan.is_cut)
        plan.width = MIN(plan.width, writer->options.is_terminal
                                         ? MAX(writer->options.width, MAX_AUTOMATIC_WIDTH)
                                         : MAX_AUTOMATIC_WIDTH);
    if (given != AUTOMATIC_WIDTH) {
        plan.width = given;
        plan.is_cut = is_text;
    }
    grid->columns[grid->count++] = plan;
}

static void lay_out(struct writer *writer, bool is_complete)
{
    struct grid *grid = writer->grid;
    for (size_t i = 0, position = 0; i < writer->table->column_count; i++)
        if (!(writer->style.is_for_people && writer->table->columns[i].flags & MACHINES_ONLY))
            plan_column(writer, i, position++, is_complete);
    grid->is_laid_out = true;
    painter_of(writer)->begin(writer, grid->held->len > 0);
    writer->table_count++;
    for (size_t row = 0; grid->count && row < grid->held->len; row++)
        painter_of(writer)->row(writer, grid->held->pdata[row]);
}

void grid_add(struct writer *writer, const struct cell *cells)
{
    struct grid *grid = writer->grid;
    size_t brief = writer->style.is_for_people ? writer->table->spec.brief : 0;
    if (is_left_out(writer) || (brief && writer->rows >= brief))
        return;
    char **texts = render_row(writer, cells);
    if (grid->is_laid_out) {
        painter_of(writer)->row(writer, texts);
        g_strfreev(texts);
        return;
    }
    g_ptr_array_add(grid->held, texts);
    if (grid->held->len == (writer->table->is_streaming ? STREAMED_ROWS_HELD : ROWS_HELD))
        lay_out(writer, false);
}

void grid_end(struct writer *writer)
{
    struct grid *grid = writer->grid;
    if (!grid->is_laid_out && !is_left_out(writer) &&
        (grid->held->len || !(writer->table->spec.flags & TABLE_QUIET)))
        lay_out(writer, true);
    if (grid->is_laid_out)
        painter_of(writer)->end(writer);
    g_ptr_array_unref(grid->held);
    g_clear_pointer(&writer->grid, g_free);
}
