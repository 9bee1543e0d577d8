/* Charts of block characters. */
#include "output/pm_chart.h"

#include "base/intervals.h"
#include "base/text.h"
#include "output/grid.h"

#include <string.h>

enum { ROWS = 3, LEVELS = 8, MARGIN = 17, NARROWEST = 40, WIDEST = 400, TICK_ROOM = 12 };

#define BOLD "\x1b[1m"
#define DIM "\x1b[2m"
#define ACCENT "\x1b[36m"

struct canvas {
    GString *out;
    size_t width, plot_width;
    bool has_colour;
};

static void append_coloured(const struct canvas *canvas, const char *colour, const char *text)
{
    bool is_coloured = canvas->has_colour && *colour;
    g_string_append_printf(canvas->out, "%s%s%s", is_coloured ? colour : "", text,
                           is_coloured ? "\x1b[0m" : "");
}

/** Appends as much of a capture's text as `*room` columns hold, and takes that from them. */
static void append_fitting(const struct canvas *canvas, const char *colour, const char *text,
                           size_t *room)
{
    g_autoptr(GString) printable = g_string_new(NULL);
    append_printable(printable, text, "");
    g_autoptr(GString) fitted = g_string_new(NULL);
    if (*room)
        *room -= append_fitted(fitted, printable->str, *room);
    append_coloured(canvas, colour, fitted->str);
}

static void draw_line(const struct canvas *canvas, const char *colour, const char *text,
                      const char *dim_text)
{
    size_t room = canvas->width;
    append_fitting(canvas, colour, text, &room);
    append_fitting(canvas, DIM, dim_text, &room);
    g_string_append_c(canvas->out, '\n');
}

static void draw_row(const struct canvas *canvas, const struct chart *chart,
                     const struct chart_column *columns, int row)
{
    static const char *const blocks[LEVELS + 1] = {" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    g_autoptr(GString) cells = g_string_new(NULL);
    for (size_t x = 0; x < canvas->plot_width; x++) {
        /* Rounding up keeps the smallest value apart from 0; the margin absorbs a mean's error. */
        double height = chart_height(chart, columns[x].mean);
        int level = height > 0 ? MAX((int)ceil(height * ROWS * LEVELS - 1e-6), 1) : 0;
        bool is_zero = !row && !level && !isnan(columns[x].mean);
        g_string_append(cells, is_zero ? "·" : blocks[CLAMP(level - row * LEVELS, 0, LEVELS)]);
    }
    g_autoptr(GString) label = g_string_new(NULL);
    size_t width = append_fitted(label,
                                 !row              ? "0"
                                 : row == ROWS - 1 ? value_label(chart->most).text
                                                   : chart->unit,
                                 MARGIN - 2);
    g_autofree char *scale = g_strdup_printf("%*s%s │", (int)(MARGIN - 2 - width), "", label->str);
    append_coloured(canvas, DIM, scale);
    append_coloured(canvas, ACCENT, g_strchomp(cells->str));
    g_string_append_c(canvas->out, '\n');
}

static void draw_chart(const struct canvas *canvas, const struct chart *chart, struct interval axis)
{
    g_autofree char *title =
        g_strdup_printf("  %s: mean %s%s%s", chart->label, value_label(chart->mean).text,
                        *chart->unit ? " " : "", chart->unit);
    g_autofree char *name = g_strconcat("  ", chart->metric, NULL);
    draw_line(canvas, "", title, name);
    g_autofree struct chart_column *columns = chart_columns(chart, axis, canvas->plot_width);
    for (int row = chart->most > 0 ? ROWS - 1 : 0; row >= 0; row--)
        draw_row(canvas, chart, columns, row);
}

static size_t column_of(const struct canvas *canvas, struct interval axis, int64_t time)
{
    return MIN((size_t)(axis_position(axis, time) * (double)canvas->plot_width),
               canvas->plot_width - 1);
}

/** The line is heavy during `run`. */
static void draw_axis(const struct canvas *canvas, const struct chart_stack *stack,
                      struct interval run)
{
    g_autoptr(GArray) ticks = axis_ticks(stack->axis, canvas->plot_width / TICK_ROOM);
    g_autoptr(GString) line = g_string_new(NULL);
    g_autoptr(GString) labels = g_string_new(NULL);
    g_string_printf(line, "%*s└", MARGIN - 1, "");
    double left = axis_position(stack->axis, run.start) * (double)canvas->plot_width,
           right = axis_position(stack->axis, run.end) * (double)canvas->plot_width;
    for (size_t x = 0, tick = 0; x < canvas->plot_width; x++) {
        bool is_running = (double)x + 1 > left && (double)x < right;
        bool has_tick = tick < ticks->len &&
                        column_of(canvas, stack->axis, g_array_index(ticks, int64_t, tick)) <= x;
        g_string_append(line, has_tick ? (is_running ? "┯" : "┬") : is_running ? "━" : "─");
        if (!has_tick)
            continue;
        struct label label = tick_label(g_array_index(ticks, int64_t, tick++));
        size_t start = MIN(MARGIN + x, canvas->width - strlen(label.text));
        if (start > labels->len)
            g_string_append_printf(labels, "%*s%s", (int)(start - labels->len), "", label.text);
    }
    draw_line(canvas, DIM, line->str, "");
    draw_line(canvas, DIM, labels->str, "");
}

static void draw_stack(const struct canvas *canvas, const struct chart_stack *stack)
{
    g_autofree char *subtitle = g_strconcat("  ", stack->subtitle, NULL);
    draw_line(canvas, BOLD, stack->title, subtitle);
    struct interval run = {0};
    const struct chart *charts = (struct chart *)stack->charts->data;
    for (size_t i = 0; i < stack->charts->len; i++) {
        bool starts_group = !i || strcmp(charts[i].group, charts[i - 1].group) != 0;
        if (starts_group)
            draw_line(canvas, BOLD, charts[i].group, "");
        run = starts_group ? charts[i].run : interval_widen(run, charts[i].run);
        draw_chart(canvas, &charts[i], stack->axis);
        if (i + 1 == stack->charts->len || strcmp(charts[i].group, charts[i + 1].group) != 0)
            draw_axis(canvas, stack, run);
    }
}

static void draw_remark(const struct canvas *canvas, const char *heading, const char *text)
{
    g_autoptr(GString) wrapped = g_string_new(heading);
    append_wrapped(wrapped, text, strlen(heading), 2, canvas->width);
    g_auto(GStrv) lines = g_strsplit(wrapped->str, "\n", -1);
    for (char **line = lines; *line; line++)
        draw_line(canvas, DIM, *line, "");
}

static void draw_legend(const struct canvas *canvas, const char *axis_title)
{
    g_autofree char *text =
        g_strdup_printf("The axis shows %s, and is heavy (━) while the kernel runs. Each column "
                        "is the mean over its time, and a dot is 0.",
                        axis_title);
    g_string_append_c(canvas->out, '\n');
    draw_remark(canvas, "", text);
}

void draw_pm_text(GString *out, const struct result *result, size_t width, bool has_colour,
                  bool has_notes)
{
    width = CLAMP(width, NARROWEST, WIDEST);
    const struct canvas canvas = {out, width, width - MARGIN, has_colour};
    g_autoptr(GArray) stacks = chart_stacks(result);
    for (size_t i = 0; i < stacks->len; i++) {
        g_string_append(out, i ? "\n" : "");
        draw_stack(&canvas, &g_array_index(stacks, struct chart_stack, i));
    }
    if (stacks->len)
        draw_legend(&canvas, g_array_index(stacks, struct chart_stack, stacks->len - 1).axis_title);
    for (size_t i = 0; has_notes && i < result->notes->len; i++)
        draw_remark(&canvas, "Note: ", result->notes->pdata[i]);
}
