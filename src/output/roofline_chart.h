/* Draws the tables of the report roofline_chart, as text or as SVG. */
#pragma once

#include "base/units.h"
#include "table/result.h"

#include <jansson.h>

/** Lines of at most `width` columns, unless that is very few. */
void draw_roofline_text(GString *out, const struct result *result, size_t width, bool has_colour);

/** A standalone document without scripts. */
void draw_roofline_svg(GString *out, const struct result *result);

/* For those two and the kernel's page. Coordinates are base-10 logarithms. */

/** A precision's peak operations per second, or a level's peak bytes per second. */
struct roof {
    const char *name;
    struct label text; /* the peak with its unit */
    double height;     /* for a level, where the intensity is 1 */
};

struct plotted_point {
    char letter;
    size_t ceiling; /* an index into the plot's `ceilings` */
    size_t row;     /* of the table `points` */
    double x, y;    /* `x` is NaN without traffic */
};

enum { MOST_PLOTTED = 26 };

/** The chart of one kernel. Its texts last as long as the result. */
struct roofline_plot {
    const struct table *table; /* of the points */
    const char *text;
    struct plotted_point points[MOST_PLOTTED];
    struct roof ceilings[MOST_PLOTTED], slopes[MOST_PLOTTED]; /* the lowest slope comes first */
    size_t point_count, ceiling_count, slope_count;
    double highest_ceiling, highest_slope;
    int left, right, bottom, top;
};

/** `kernel` is a row of the table `kernels`. */
struct roofline_plot roofline_plot_of(const struct result *result, size_t kernel);

/** "Result 3: gemm<float>". Free it with g_free(). */
char *roofline_title(const struct result *result, size_t kernel);

enum { LEGEND_COLUMNS = 8 };

static inline bool is_legend_number(size_t column)
{
    return column >= 3 && column <= 6;
}

/** The cells of a point's row in the legend, or with NULL their titles. Free with g_strfreev(). */
char **roofline_legend_row(const struct roofline_plot *plot, const struct plotted_point *point);

/** How many decades lie between ticks, so that there are at most `most`. */
int decade_step(int first, int last, int most);

/** "0.01", "100", "10T". */
struct label decade_label(int decade);

enum { ROOFLINE_WIDTH = 640, ROOFLINE_HEIGHT = 350 };

/** Adds an svg element of that size, which suits light and dark grounds. The plot has points. */
json_t *add_roofline_svg(json_t *parent, const struct roofline_plot *plot);
