/* Charts as SVG. Its size follows the pixels, not the samples. All coordinates are whole pixels. */
#include "output/pm_chart.h"

#include "base/text.h"
#include "output/render.h"

#include <inttypes.h>
#include <string.h>

enum {
    WIDTH = 1140,
    PLOT_LEFT = 110,
    PLOT_WIDTH = 1000,
    PLOT_HEIGHT = 44,
    LINE_HEIGHT = 20,
    MARGIN = 16,
    TICKS = 10,
    LONGEST_TEXT = 130,
};

static const char style[] =
    "text{font:12px sans-serif;fill:#1f2430}.result{font-size:15px;font-weight:bold}"
    ".group{font-size:13px;font-weight:bold}.dim{fill:#667085}.page{fill:#fff}"
    ".plot{fill:#f3f4f6}.kernel{fill:#e6effa}.grid{stroke:#cfd6e0;fill:none}"
    ".most{fill:#93b9e8}.mean{fill:#2f6fc0}.key{stroke:#cfd6e0}";

struct drawing {
    GString *out;
    int64_t y; /* of the next thing's top */
};

static void append_text(GString *out, const char *text)
{
    g_autoptr(GString) printable = g_string_new(NULL);
    append_printable(printable, text, "");
    size_t length = fitting_length(printable->str, LONGEST_TEXT);
    if (length < printable->len)
        g_string_append(g_string_truncate(printable, length), "…");
    /* XML has no way to write these two. */
    for (char *at = printable->str; (at = strstr(at, "\xef\xbf")); at += 2)
        at[2] = at[2] == '\xbe' || at[2] == '\xbf' ? '\xbd' : at[2];
    append_html(out, printable->str);
}

static void draw_line(struct drawing *drawing, int x, const char *class, const char *text,
                      const char *dim_text)
{
    drawing->y += LINE_HEIGHT;
    g_string_append_printf(drawing->out, "<text x='%d' y='%" PRId64 "' class='%s'>", x,
                           drawing->y - 5, class);
    append_text(drawing->out, text);
    g_string_append(drawing->out, "<tspan dx='12' class='dim' font-weight='normal'>");
    append_text(drawing->out, dim_text);
    g_string_append(drawing->out, "</tspan></text>\n");
}

static void draw_label(GString *out, int x, int64_t y, const char *anchor, const char *text)
{
    g_string_append_printf(out, "<text x='%d' y='%" PRId64 "' class='dim' text-anchor='%s'>", x, y,
                           anchor);
    append_text(out, text);
    g_string_append(out, "</text>\n");
}

static int x_of(struct interval axis, int64_t time)
{
    return (int)lround(axis_position(axis, time) * PLOT_WIDTH);
}

static void draw_area(GString *out, const struct chart *chart, const struct chart_column *columns,
                      bool shows_most)
{
    g_string_append_printf(out, "<path class='%s' d='M0 %d", shows_most ? "most" : "mean",
                           PLOT_HEIGHT);
    for (int x = 0, last_y = PLOT_HEIGHT; x < PLOT_WIDTH; x++) {
        double height = chart_height(chart, shows_most ? columns[x].most : columns[x].mean);
        int y = PLOT_HEIGHT - (height > 0 ? MAX((int)lround(height * PLOT_HEIGHT), 1) : 0);
        if (y != last_y)
            g_string_append_printf(out, "H%dV%d", x, y);
        last_y = y;
    }
    g_string_append_printf(out, "H%dV%dZ'/>\n", PLOT_WIDTH, PLOT_HEIGHT);
}

static void draw_chart(struct drawing *drawing, const struct chart_stack *stack,
                       const struct chart *chart, const GArray *ticks)
{
    GString *out = drawing->out;
    g_autofree char *title =
        g_strdup_printf("%s: mean %s %s", chart->label, value_label(chart->mean).text, chart->unit);
    draw_line(drawing, PLOT_LEFT, "metric", title, chart->metric);
    int left = x_of(stack->axis, chart->run.start), right = x_of(stack->axis, chart->run.end);
    g_string_append_printf(out,
                           "<g transform='translate(%d %" PRId64 ")'>\n"
                           "<rect class='plot' width='%d' height='%d'/>\n"
                           "<rect class='kernel' x='%d' width='%d' height='%d'/>\n"
                           "<path class='grid' d='M0 %dH%d",
                           PLOT_LEFT, drawing->y, PLOT_WIDTH, PLOT_HEIGHT, left, right - left,
                           PLOT_HEIGHT, PLOT_HEIGHT, PLOT_WIDTH);
    for (size_t i = 0; i < ticks->len; i++)
        g_string_append_printf(out, "M%d 0V%d", x_of(stack->axis, g_array_index(ticks, int64_t, i)),
                               PLOT_HEIGHT);
    g_string_append(out, "'/>\n");
    g_autofree struct chart_column *columns = chart_columns(chart, stack->axis, PLOT_WIDTH);
    draw_area(out, chart, columns, true);
    draw_area(out, chart, columns, false);
    if (chart->most > 0)
        draw_label(out, -6, 9, "end", value_label(chart->most).text);
    draw_label(out, -6, PLOT_HEIGHT / 2 + 4, "end", chart->unit);
    draw_label(out, -6, PLOT_HEIGHT, "end", "0");
    g_string_append(out, "</g>\n");
    drawing->y += PLOT_HEIGHT + 2;
}

static void draw_axis(struct drawing *drawing, struct interval axis, const GArray *ticks)
{
    drawing->y += LINE_HEIGHT;
    for (size_t i = 0; i < ticks->len; i++) {
        int64_t time = g_array_index(ticks, int64_t, i);
        draw_label(drawing->out, PLOT_LEFT + x_of(axis, time), drawing->y - 7, "middle",
                   tick_label(time).text);
    }
}

static void draw_stack(struct drawing *drawing, const struct chart_stack *stack)
{
    draw_line(drawing, MARGIN, "result", stack->title, stack->subtitle);
    g_autoptr(GArray) ticks = axis_ticks(stack->axis, TICKS);
    const struct chart *charts = (struct chart *)stack->charts->data;
    for (size_t i = 0; i < stack->charts->len; i++) {
        if (!i || strcmp(charts[i].group, charts[i - 1].group) != 0)
            draw_line(drawing, MARGIN, "group", charts[i].group, "");
        draw_chart(drawing, stack, &charts[i], ticks);
        if (i + 1 == stack->charts->len || strcmp(charts[i].group, charts[i + 1].group) != 0)
            draw_axis(drawing, stack->axis, ticks);
    }
    draw_label(drawing->out, PLOT_LEFT + PLOT_WIDTH / 2, drawing->y + 9, "middle",
               stack->axis_title);
    drawing->y += LINE_HEIGHT + MARGIN;
}

static void draw_legend(struct drawing *drawing)
{
    enum { KEY_SIZE = 12, KEY_ROOM = 260 };
    static const struct {
        const char *class, *meaning;
    } keys[] = {{"mean", "mean of the samples in a pixel"},
                {"most", "greatest sample in a pixel"},
                {"kernel", "the kernel runs"}};
    for (int i = 0, x = PLOT_LEFT; i < (int)G_N_ELEMENTS(keys); i++, x += KEY_ROOM) {
        g_string_append_printf(
            drawing->out, "<rect class='%s key' x='%d' y='%" PRId64 "' width='%d' height='%d'/>\n",
            keys[i].class, x, drawing->y, KEY_SIZE, KEY_SIZE);
        draw_label(drawing->out, x + KEY_SIZE + 6, drawing->y + KEY_SIZE - 2, "start",
                   keys[i].meaning);
    }
    drawing->y += LINE_HEIGHT;
}

/** A picture travels without what stderr said, so it carries the caveats itself. */
static void draw_notes(struct drawing *drawing, const GPtrArray *notes)
{
    for (size_t i = 0; i < notes->len; i++) {
        g_autoptr(GString) wrapped = g_string_new(NULL);
        append_wrapped(wrapped, notes->pdata[i], 0, 0, LONGEST_TEXT);
        g_auto(GStrv) lines = g_strsplit(wrapped->str, "\n", -1);
        for (char **line = lines; *line; line++)
            draw_line(drawing, line == lines ? MARGIN : 2 * MARGIN, "dim", *line, "");
    }
}

void draw_pm_svg(GString *out, const struct result *result)
{
    g_autoptr(GString) body = g_string_new(NULL);
    struct drawing drawing = {body, MARGIN};
    g_autoptr(GArray) stacks = chart_stacks(result);
    draw_legend(&drawing);
    for (size_t i = 0; i < stacks->len; i++)
        draw_stack(&drawing, &g_array_index(stacks, struct chart_stack, i));
    draw_notes(&drawing, result->notes);
    int64_t height = drawing.y + MARGIN;
    g_string_append_printf(out,
                           "<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%" PRId64
                           "' viewBox='0 0 %d %" PRId64 "' role='img'>\n"
                           "<title>PM sampling timeline</title>\n<style>%s</style>\n"
                           "<rect class='page' width='100%%' height='100%%'/>\n%s</svg>\n",
                           WIDTH, height, WIDTH, height, style, body->str);
}
