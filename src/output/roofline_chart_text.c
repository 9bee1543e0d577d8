/* The roofline in Braille dots, two across and four down in each character. */
#include "output/roofline_chart.h"

#include "base/text.h"
#include "output/grid.h"

#include <string.h>

enum { MARGIN = 7, NARROWEST = 30, WIDEST = 72, LINES = 15, ACROSS = 2, DOWN = 4, LABEL_ROOM = 36 };
enum { PRECISION_COLUMN = 1, SHORTEST_PRECISION = 12, TICK_ROOM = 7, BRAILLE = 0x2800 };

#define BOLD "\x1b[1m"
#define DIM "\x1b[2m"
#define ACCENT "\x1b[1;36m"

struct dot_canvas {
    const struct roofline_plot *plot;
    int columns;
    bool has_colour;
    uint8_t dots[LINES][WIDEST];
    char letters[LINES][WIDEST];
};

static void append_coloured(GString *out, bool has_colour, const char *colour, const char *text)
{
    g_string_append(out, has_colour ? colour : "");
    append_printable(out, text, "\n");
    g_string_append(out, has_colour && *colour ? "\x1b[0m" : "");
}

static int dot_across(const struct dot_canvas *canvas, double x)
{
    const struct roofline_plot *plot = canvas->plot;
    return (int)lround((x - plot->left) / (plot->right - plot->left) *
                       (canvas->columns * ACROSS - 1));
}

static int dot_down(const struct dot_canvas *canvas, double y)
{
    const struct roofline_plot *plot = canvas->plot;
    return (int)lround((plot->top - y) / (plot->top - plot->bottom) * (LINES * DOWN - 1));
}

static void put_dot(struct dot_canvas *canvas, int across, double y)
{
    static const uint8_t bits[DOWN][ACROSS] = {{1, 8}, {2, 16}, {4, 32}, {64, 128}};
    int down = dot_down(canvas, y);
    if (down >= 0 && down < LINES * DOWN)
        canvas->dots[down / DOWN][across / ACROSS] |= bits[down % DOWN][across % ACROSS];
}

static void draw_roofs(struct dot_canvas *canvas)
{
    const struct roofline_plot *plot = canvas->plot;
    int last = canvas->columns * ACROSS - 1;
    for (int across = 0; across <= last; across++) {
        double x = plot->left + (double)across / last * (plot->right - plot->left);
        for (size_t i = 0; i < plot->slope_count; i++)
            if (plot->slopes[i].height + x <= plot->highest_ceiling)
                put_dot(canvas, across, plot->slopes[i].height + x);
        for (size_t i = 0; i < plot->ceiling_count; i++)
            if (plot->ceilings[i].height <= plot->highest_slope + x)
                put_dot(canvas, across, plot->ceilings[i].height);
    }
}

/** A letter whose place is taken goes to the nearest free one on its line. */
static void draw_point(struct dot_canvas *canvas, const struct plotted_point *point)
{
    int line = dot_down(canvas, point->y) / DOWN, column = dot_across(canvas, point->x) / ACROSS;
    for (int tried = 0; tried < 2 * canvas->columns; tried++) {
        int place = column + (tried % 2 ? -(tried + 1) / 2 : tried / 2);
        if (place >= 0 && place < canvas->columns && !canvas->letters[line][place]) {
            canvas->letters[line][place] = point->letter;
            return;
        }
    }
}

/** The names of the ceilings that end on that line. */
static void append_ceilings(GString *out, const struct dot_canvas *canvas, int line, size_t room)
{
    g_autoptr(GString) names = g_string_new(NULL);
    for (size_t i = 0; i < canvas->plot->ceiling_count; i++) {
        const struct roof *ceiling = &canvas->plot->ceilings[i];
        if (dot_down(canvas, ceiling->height) / DOWN != line)
            continue;
        g_string_append_printf(names, "%s %s ", names->len ? "," : "", ceiling->text.text);
        append_printable(names, ceiling->name, "");
    }
    append_fitted(out, names->str, room);
}

static void append_line(GString *out, const struct dot_canvas *canvas, int line, size_t width)
{
    const struct roofline_plot *plot = canvas->plot;
    struct label tick = {""};
    int step = decade_step(plot->bottom, plot->top, LINES / 2);
    for (int decade = plot->bottom; decade <= plot->top; decade += step)
        tick = dot_down(canvas, decade) / DOWN == line ? decade_label(decade) : tick;
    g_autofree char *scale =
        g_strdup_printf("%*s %s", MARGIN - 2, tick.text, *tick.text ? "┤" : "│");
    append_coloured(out, canvas->has_colour, DIM, scale);
    for (int column = 0; column < canvas->columns; column++) {
        uint8_t dots = canvas->dots[line][column];
        if (canvas->letters[line][column])
            append_coloured(out, canvas->has_colour, ACCENT,
                            (char[]){canvas->letters[line][column], 0});
        else
            g_string_append_unichar(out, dots ? BRAILLE + dots : ' ');
    }
    append_ceilings(out, canvas, line, width - MARGIN - canvas->columns);
    while (out->str[out->len - 1] == ' ')
        g_string_truncate(out, out->len - 1);
    g_string_append_c(out, '\n');
}

static void append_axis(GString *out, const struct dot_canvas *canvas)
{
    const struct roofline_plot *plot = canvas->plot;
    g_autoptr(GString) axis = g_string_new(NULL);
    g_autoptr(GString) labels = g_string_new(NULL);
    g_string_printf(axis, "%*s└", MARGIN - 1, "");
    int step = decade_step(plot->left, plot->right, canvas->columns / TICK_ROOM),
        decade = plot->left;
    for (int column = 0; column < canvas->columns; column++) {
        bool has_tick = dot_across(canvas, decade) / ACROSS == column;
        g_string_append(axis, has_tick ? "┬" : "─");
        if (!has_tick)
            continue;
        struct label label = decade_label(decade);
        g_string_append_printf(labels, "%*s",
                               MARGIN + column + (int)strlen(label.text) / 2 + 1 - (int)labels->len,
                               label.text);
        decade += step;
    }
    g_string_append_printf(axis, " ops/byte\n%s\n", labels->str);
    append_coloured(out, canvas->has_colour, DIM, axis->str);
}

static void append_prose(GString *out, const char *text, size_t width)
{
    g_autoptr(GString) printable = g_string_new(NULL);
    append_printable(printable, text, "");
    append_wrapped(out, printable->str, 0, 0, width);
    g_string_append_c(out, '\n');
}

static void append_plot(GString *out, const struct roofline_plot *plot, size_t width,
                        bool has_colour)
{
    struct dot_canvas canvas = {plot, CLAMP((int)width - MARGIN - LABEL_ROOM, NARROWEST, WIDEST),
                                has_colour};
    draw_roofs(&canvas);
    for (size_t i = 0; i < plot->point_count; i++)
        if (!isnan(plot->points[i].x))
            draw_point(&canvas, &plot->points[i]);
    append_coloured(out, has_colour, DIM, "ops/s\n");
    for (int line = 0; line < LINES; line++)
        append_line(out, &canvas, line, width);
    append_axis(out, &canvas);
    g_autoptr(GString) slopes =
        g_string_new(plot->slope_count > 1 ? "The slopes, from the right:" : "The slope:");
    for (size_t i = 0; i < plot->slope_count; i++)
        g_string_append_printf(slopes, "%s %s %s", i ? "," : "", plot->slopes[i].name,
                               plot->slopes[i].text.text);
    append_prose(out, g_string_append_c(slopes, '.')->str, width);
}

static void append_legend(GString *out, const struct roofline_plot *plot, size_t width,
                          bool has_colour)
{
    g_autoptr(GPtrArray) rows = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev);
    size_t widths[LEGEND_COLUMNS] = {0};
    for (size_t row = 0; row <= plot->point_count; row++) {
        char **cells = roofline_legend_row(plot, row ? &plot->points[row - 1] : NULL);
        g_ptr_array_add(rows, cells);
        for (size_t i = 0; i < LEGEND_COLUMNS; i++) {
            GString *printable = g_string_new(NULL);
            append_printable(printable, cells[i], "");
            g_free(cells[i]);
            cells[i] = g_string_free(printable, FALSE);
            widths[i] = MAX(widths[i], display_width(cells[i]));
        }
    }
    size_t others = 0;
    for (size_t i = 0; i < LEGEND_COLUMNS; i++)
        others += i == PRECISION_COLUMN ? 0 : widths[i] + strlen("  ");
    widths[PRECISION_COLUMN] =
        MIN(widths[PRECISION_COLUMN], MAX(width, others + SHORTEST_PRECISION) - others);
    for (size_t row = 0; row < rows->len; row++) {
        g_autoptr(GString) line = g_string_new(NULL);
        for (size_t i = 0; i < LEGEND_COLUMNS; i++) {
            g_autoptr(GString) cell = g_string_new(NULL);
            int gap =
                (int)(widths[i] - append_fitted(cell, ((char **)rows->pdata[row])[i], widths[i]));
            bool is_number = is_legend_number(i);
            g_string_append_printf(line, "%*s%s%*s  ", is_number ? gap : 0, "", cell->str,
                                   is_number ? 0 : gap, "");
        }
        append_coloured(out, has_colour, row ? "" : DIM, g_strchomp(line->str));
        g_string_append_c(out, '\n');
    }
}

void draw_roofline_text(GString *out, const struct result *result, size_t width, bool has_colour)
{
    width = CLAMP(width, MARGIN + NARROWEST + strlen(" ops/byte"), 2 * WIDEST);
    for (size_t kernel = 0; kernel < result_table(result, "kernels")->row_count; kernel++) {
        struct roofline_plot plot = roofline_plot_of(result, kernel);
        g_autofree char *title = roofline_title(result, kernel);
        g_autoptr(GString) printable = g_string_new(NULL);
        g_autoptr(GString) fitted = g_string_new(kernel ? "\n" : "");
        append_printable(printable, title, "");
        append_fitted(fitted, printable->str, width);
        append_coloured(out, has_colour, BOLD, fitted->str);
        append_prose(g_string_append_c(out, '\n'), plot.text, width);
        if (!plot.point_count)
            continue;
        append_plot(g_string_append_c(out, '\n'), &plot, width, has_colour);
        append_legend(g_string_append_c(out, '\n'), &plot, width, has_colour);
    }
}
