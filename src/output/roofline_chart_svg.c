/* The roofline as SVG. Attributes hold all its style, so that it looks the same inside a page. */
#include "output/roofline_chart.h"

#include "base/text.h"
#include "output/elements.h"

enum { LEFT = 58, RIGHT = ROOFLINE_WIDTH - 118, TOP = 10, BOTTOM = ROOFLINE_HEIGHT - 42 };
enum { MOST_TICKS = 12, RADIUS = 8, LABEL_HEIGHT = 13, LABEL_LETTERS = 18 };
enum { PAGE_WIDTH = 860, MARGIN = 16, LINE_HEIGHT = 20, LONGEST_TEXT = 120, LONGEST_NAME = 36 };

#define GREY "#7d8799"
#define PIXELS(value) decimal_rounded(value, 1).text

static const char *colour_of(size_t ceiling)
{
    static const char *const colours[] = {"#3b7ddd", "#d0701a", "#2b9a6f", "#a061d6", "#d4557a"};
    return colours[ceiling % G_N_ELEMENTS(colours)];
}

static double x_pixel(const struct roofline_plot *plot, double x)
{
    return LEFT + (x - plot->left) / (plot->right - plot->left) * (RIGHT - LEFT);
}

static double y_pixel(const struct roofline_plot *plot, double y)
{
    return TOP + (plot->top - y) / (plot->top - plot->bottom) * (BOTTOM - TOP);
}

static json_t *add_label(json_t *svg, double x_px, double y_px, const char *anchor,
                         const char *colour, const char *text)
{
    json_t *label = add_element(svg, "text", NULL, text);
    set_number(set_number(label, "x", x_px), "y", y_px);
    return set_attribute(set_attribute(label, "text-anchor", "%s", anchor), "fill", "%s", colour);
}

static json_t *add_line(json_t *svg, const struct roofline_plot *plot, const char *colour,
                        const double from[2], const double to[2])
{
    json_t *line = add_element(svg, "path", NULL, NULL);
    set_attribute(line, "d", "M%s %sL%s %s", PIXELS(x_pixel(plot, from[0])),
                  PIXELS(y_pixel(plot, from[1])), PIXELS(x_pixel(plot, to[0])),
                  PIXELS(y_pixel(plot, to[1])));
    return set_attribute(line, "stroke", "%s", colour);
}

static void add_grid(json_t *svg, const struct roofline_plot *plot)
{
    json_t *grid = set_attribute(add_element(svg, "g", NULL, NULL), "opacity", "0.22");
    for (int x = plot->left; x <= plot->right;
         x += decade_step(plot->left, plot->right, MOST_TICKS)) {
        add_line(grid, plot, GREY, (double[]){x, plot->bottom}, (double[]){x, plot->top});
        add_label(svg, x_pixel(plot, x), BOTTOM + 16, "middle", GREY, decade_label(x).text);
    }
    for (int y = plot->bottom; y <= plot->top;
         y += decade_step(plot->bottom, plot->top, MOST_TICKS)) {
        add_line(grid, plot, GREY, (double[]){plot->left, y}, (double[]){plot->right, y});
        add_label(svg, LEFT - 6, y_pixel(plot, y) + 4, "end", GREY, decade_label(y).text);
    }
    add_label(svg, (LEFT + RIGHT) / 2.0, BOTTOM + 35, "middle", GREY, "Operations per byte");
    set_attribute(
        add_label(svg, -(TOP + BOTTOM) / 2.0, 12, "middle", GREY, "Operations per second"),
        "transform", "rotate(-90)");
}

static void add_slopes(json_t *svg, const struct roofline_plot *plot)
{
    double degrees =
        atan2(y_pixel(plot, 1) - y_pixel(plot, 0), x_pixel(plot, 1) - x_pixel(plot, 0)) * 180 /
        G_PI;
    for (size_t i = 0; i < plot->slope_count; i++) {
        const struct roof *slope = &plot->slopes[i];
        double start = fmax(plot->left, plot->bottom - slope->height),
               end = fmin(plot->right, plot->highest_ceiling - slope->height);
        set_number(add_line(svg, plot, GREY, (double[]){start, start + slope->height},
                            (double[]){end, end + slope->height}),
                   "stroke-width", 1.5);
        g_autofree char *text = g_strconcat(slope->name, " ", slope->text.text, NULL);
        add_label(svg, RIGHT + 6, BOTTOM - (double)i * LABEL_HEIGHT, "start", GREY, text);
        /* Slopes can lie close together, and there is always room under the lowest. */
        bool is_under = !i && plot->slope_count > 1;
        set_attribute(
            add_label(svg, is_under ? 22 : 10, is_under ? 12 : -4, "start", GREY, slope->name),
            "transform", "translate(%s %s) rotate(%s)", PIXELS(x_pixel(plot, start)),
            PIXELS(y_pixel(plot, start + slope->height)), PIXELS(degrees));
    }
}

/** Beside the plot, where no point can cover it. Returns the first baseline that is free below. */
static double add_ceiling(json_t *svg, const struct roofline_plot *plot, size_t index,
                          double free_px)
{
    const struct roof *ceiling = &plot->ceilings[index];
    const char *colour = colour_of(index);
    double start = fmax(plot->left, ceiling->height - plot->highest_slope),
           y_px = fmax(free_px, y_pixel(plot, ceiling->height) + 4);
    set_number(add_line(svg, plot, colour, (double[]){start, ceiling->height},
                        (double[]){plot->right, ceiling->height}),
               "stroke-width", 2);
    set_attribute(add_label(svg, RIGHT + 6, y_px, "start", colour, ceiling->text.text),
                  "font-weight", "bold");
    g_autofree char *name = g_strndup(ceiling->name, fitting_length(ceiling->name, LONGEST_NAME));
    g_autoptr(GString) wrapped = g_string_new(NULL);
    append_wrapped(wrapped, name, 0, 0, LABEL_LETTERS);
    g_auto(GStrv) lines = g_strsplit(wrapped->str, "\n", -1);
    for (char **line = lines; *line; line++)
        add_label(svg, RIGHT + 6, y_px += LABEL_HEIGHT, "start", colour, *line);
    return y_px + LABEL_HEIGHT + 3;
}

/** From the highest down. */
static void add_ceilings(json_t *svg, const struct roofline_plot *plot)
{
    bool is_drawn[MOST_PLOTTED] = {0};
    double free_px = 0;
    for (size_t drawn = 0; drawn < plot->ceiling_count; drawn++) {
        size_t next = 0;
        for (size_t i = 1; i < plot->ceiling_count; i++)
            if (is_drawn[next] ||
                (!is_drawn[i] && plot->ceilings[i].height > plot->ceilings[next].height))
                next = i;
        free_px = add_ceiling(svg, plot, next, free_px);
        is_drawn[next] = true;
    }
}

/** A dashed line leads up to the rate that it could attain. */
static void add_point(json_t *svg, const struct roofline_plot *plot,
                      const struct plotted_point *point)
{
    const char *colour = colour_of(point->ceiling);
    double roof = log10(cell_number(table_get(plot->table, point->row, "attainable_ops_per_s"))),
           x_px = x_pixel(plot, point->x), y_px = y_pixel(plot, point->y);
    g_auto(GStrv) cells = roofline_legend_row(plot, point);
    json_t *group = add_element(svg, "g", "point", NULL);
    add_formatted(group, "title", NULL, "%s against %s: %s at %s operations per byte, %s of %s",
                  cells[1], cells[2], cells[4], cells[3], cells[6], cells[5]);
    set_attribute(
        add_line(group, plot, colour, (double[]){point->x, point->y}, (double[]){point->x, roof}),
        "stroke-dasharray", "2 3");
    json_t *disc = set_attribute(add_element(group, "circle", NULL, NULL), "fill", "%s", colour);
    set_number(set_number(set_number(disc, "cx", x_px), "cy", y_px), "r", RADIUS);
    set_attribute(add_label(group, x_px, y_px + 4, "middle", "#fff", cells[0]), "font-weight",
                  "bold");
}

json_t *add_roofline_svg(json_t *parent, const struct roofline_plot *plot)
{
    json_t *svg = add_element(parent, "svg", "roofline", NULL);
    set_attribute(svg, "viewBox", "0 0 %d %d", ROOFLINE_WIDTH, ROOFLINE_HEIGHT);
    set_attribute(set_attribute(svg, "role", "img"), "aria-label", "%s", plot->text);
    set_number(svg, "font-size", 11);
    add_grid(svg, plot);
    add_slopes(svg, plot);
    add_ceilings(svg, plot);
    /* Where points overlap, the first stays on top. */
    for (size_t i = plot->point_count; i-- > 0;)
        if (!isnan(plot->points[i].x))
            add_point(svg, plot, &plot->points[i]);
    return svg;
}

/** These return the top of what comes next. */
static int add_paragraph(json_t *page, int y_px, const char *colour, const char *text)
{
    g_autoptr(GString) wrapped = g_string_new(NULL);
    append_wrapped(wrapped, text, 0, 0, LONGEST_TEXT);
    g_auto(GStrv) lines = g_strsplit(wrapped->str, "\n", -1);
    for (char **line = lines; *line; line++)
        add_label(page, MARGIN, y_px += LINE_HEIGHT, "start", colour, *line);
    return y_px;
}

static int add_legend(json_t *page, int y_px, const struct roofline_plot *plot)
{
    static const int anchors[LEGEND_COLUMNS] = {MARGIN, 36, 290, 410, 520, 630, 690, 710};
    for (size_t row = 0; row <= plot->point_count; row++) {
        const struct plotted_point *point = row ? &plot->points[row - 1] : NULL;
        g_auto(GStrv) cells = roofline_legend_row(plot, point);
        y_px += LINE_HEIGHT;
        for (size_t i = 0; i < LEGEND_COLUMNS; i++) {
            cells[i][fitting_length(cells[i], LONGEST_NAME)] = 0;
            add_label(page, anchors[i], y_px, is_legend_number(i) ? "end" : "start",
                      !point ? GREY
                      : i    ? "currentColor"
                             : colour_of(point->ceiling),
                      cells[i]);
        }
    }
    return y_px;
}

static int add_kernel(json_t *page, int y_px, const struct result *result, size_t kernel)
{
    struct roofline_plot plot = roofline_plot_of(result, kernel);
    g_autofree char *title = roofline_title(result, kernel);
    title[fitting_length(title, LONGEST_TEXT * 3 / 4)] = 0;
    json_t *heading = add_label(page, MARGIN, y_px += LINE_HEIGHT, "start", "currentColor", title);
    set_attribute(set_number(heading, "font-size", 15), "font-weight", "bold");
    y_px = add_paragraph(page, y_px, "currentColor", plot.text) + MARGIN;
    if (!plot.point_count)
        return y_px;
    int width = PAGE_WIDTH - 2 * MARGIN, height = width * ROOFLINE_HEIGHT / ROOFLINE_WIDTH;
    json_t *svg = set_number(set_number(add_roofline_svg(page, &plot), "x", MARGIN), "y", y_px);
    set_number(set_number(svg, "width", width), "height", height);
    return add_legend(page, y_px + height, &plot) + 2 * MARGIN;
}

void draw_roofline_svg(GString *out, const struct result *result)
{
    json_auto_t *page = add_element(NULL, "svg", NULL, NULL);
    set_attribute(page, "xmlns", "http://www.w3.org/2000/svg");
    set_attribute(set_attribute(page, "font-family", "sans-serif"), "color", "#1f2430");
    add_element(set_number(page, "font-size", 12), "title", NULL, "Roofline");
    json_t *ground = set_attribute(add_element(page, "rect", NULL, NULL), "fill", "#fff");
    set_attribute(set_attribute(ground, "width", "100%%"), "height", "100%%");
    int y_px = MARGIN;
    for (size_t kernel = 0; kernel < result_table(result, "kernels")->row_count; kernel++)
        y_px = add_kernel(page, y_px, result, kernel);
    /* A picture travels without what stderr said. */
    for (size_t i = 0; i < result->notes->len; i++)
        y_px = add_paragraph(page, y_px, GREY, result->notes->pdata[i]);
    set_attribute(set_attribute(page, "width", "%d", PAGE_WIDTH), "height", "%d", y_px + MARGIN);
    append_element(out, set_attribute(page, "viewBox", "0 0 %d %d", PAGE_WIDTH, y_px + MARGIN));
    g_string_append_c(out, '\n');
}
