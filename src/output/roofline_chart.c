#include "output/roofline_chart.h"

#include "base/kernel_names.h"
#include "reports/kernel/roofline.h"

#include <inttypes.h>
#include <string.h>

/** Decades between anything that is drawn and the frame. */
#define LEAST_MARGIN 0.2

static double number_at(const struct table *table, size_t row, const char *column)
{
    return cell_number(table_get(table, row, column));
}

static const char *level_title(const char *level)
{
    return g_str_equal(level, "dram") ? "DRAM"
           : g_str_equal(level, "l2") ? "L2"
           : g_str_equal(level, "l1") ? "L1"
                                      : level;
}

/** Returns its index, which is that of the first with its name. */
static size_t add_roof(struct roof *roofs, size_t *count, const char *name, const char *text,
                       double peak)
{
    for (size_t i = 0; i < *count; i++)
        if (g_str_equal(roofs[i].name, name))
            return i;
    roofs[*count] = (struct roof){name, .height = log10(peak)};
    g_strlcpy(roofs[*count].text.text, text, sizeof roofs->text.text);
    return (*count)++;
}

static void add_point(struct roofline_plot *plot, size_t row)
{
    const struct table *table = plot->table;
    const char *precision = table_get(table, row, "precision").text;
    double peak = number_at(table, row, "peak_ops_per_s"),
           bandwidth = number_at(table, row, "peak_bandwidth"),
           intensity = number_at(table, row, "intensity");
    g_autofree char *ceiling = shown_operations(peak, precision),
                    *slope = g_strconcat(readable_size(bandwidth).text, "/s", NULL);
    add_roof(plot->slopes, &plot->slope_count, level_title(table_get(table, row, "level").text),
             slope, bandwidth);
    plot->points[plot->point_count] = (struct plotted_point){
        (char)('A' + plot->point_count),
        add_roof(plot->ceilings, &plot->ceiling_count, precision, ceiling, peak), row,
        intensity > 0 ? log10(intensity) : NAN, log10(number_at(table, row, "ops_per_s"))};
    plot->point_count++;
}

static int compare_heights(const void *first, const void *second)
{
    double a = ((const struct roof *)first)->height, b = ((const struct roof *)second)->height;
    return (a > b) - (a < b);
}

/** Whole decades around all points, ridges and ceilings. */
static void frame(struct roofline_plot *plot)
{
    double left = INFINITY, right = -INFINITY, bottom = INFINITY, top = -INFINITY;
    qsort(plot->slopes, plot->slope_count, sizeof *plot->slopes, compare_heights);
    plot->highest_slope = plot->slopes[plot->slope_count - 1].height;
    plot->highest_ceiling = -INFINITY;
    for (size_t i = 0; i < plot->point_count; i++) {
        const struct plotted_point *point = &plot->points[i];
        double ceiling = plot->ceilings[point->ceiling].height,
               ridge = log10(number_at(plot->table, point->row, "ridge_intensity"));
        plot->highest_ceiling = fmax(plot->highest_ceiling, ceiling);
        /* A slope needs some length to be seen as one. */
        left = fmin(left, fmin(point->x, ridge - 1));
        right = fmax(right, fmax(point->x, ridge + 1));
        bottom = fmin(bottom, fmin(point->y, ceiling - 1));
        top = fmax(top, fmax(point->y, ceiling));
    }
    plot->left = (int)floor(left - LEAST_MARGIN);
    plot->right = (int)ceil(right + LEAST_MARGIN);
    plot->bottom = (int)floor(bottom - LEAST_MARGIN);
    plot->top = (int)ceil(top + LEAST_MARGIN);
}

struct roofline_plot roofline_plot_of(const struct result *result, size_t kernel)
{
    const struct table *kernels = result_table(result, "kernels");
    struct roofline_plot plot = {result_table(result, "points"),
                                 table_get(kernels, kernel, "text").text};
    size_t keys = kernels->has_rank ? 2 : 1;
    for (size_t row = 0; row < plot.table->row_count && plot.point_count < MOST_PLOTTED; row++) {
        bool is_own = true;
        for (size_t key = 0; key < keys; key++)
            is_own &= table_cell(plot.table, row, key).integer ==
                      table_cell(kernels, kernel, key).integer;
        if (is_own)
            add_point(&plot, row);
    }
    if (plot.point_count)
        frame(&plot);
    return plot;
}

char *roofline_title(const struct result *result, size_t kernel)
{
    const struct table *kernels = result_table(result, "kernels");
    g_autofree char *name = short_kernel_name(table_get(kernels, kernel, "name").text);
    int64_t number = table_get(kernels, kernel, "result").integer;
    if (kernels->has_rank)
        return g_strdup_printf("Rank %" PRId64 ", result %" PRId64 ": %s",
                               table_cell(kernels, kernel, 0).integer, number, name);
    return g_strdup_printf("Result %" PRId64 ": %s", number, name);
}

char **roofline_legend_row(const struct roofline_plot *plot, const struct plotted_point *point)
{
    if (!point)
        return g_strdupv((char *[]){"", "Precision", "Level", "Ops/byte", "Achieved", "Attainable",
                                    "Share", "Side", NULL});
    const struct table *table = plot->table;
    size_t row = point->row;
    struct label intensity = isnan(point->x) ? (struct label){"no traffic"}
                                             : shown_intensity(number_at(table, row, "intensity"));
    g_autofree char *share =
        g_strconcat(decimal_rounded(number_at(table, row, "attained_pct"), 1).text, "%", NULL);
    const char *cells[] = {(char[]){point->letter, 0},
                           table_get(table, row, "precision").text,
                           level_title(table_get(table, row, "level").text),
                           intensity.text,
                           table_get(table, row, "achieved").text,
                           table_get(table, row, "attainable").text,
                           share,
                           table_get(table, row, "side").text,
                           NULL};
    return g_strdupv((char **)cells);
}

int decade_step(int first, int last, int most)
{
    return (last - first) / MAX(most, 1) + 1;
}

struct label decade_label(int decade)
{
    static const char *const prefixes[] = {"", "k", "M", "G", "T", "P", "E"};
    struct label label;
    if (decade < -3 || decade >= 3 * (int)G_N_ELEMENTS(prefixes))
        g_snprintf(label.text, sizeof label.text, "1e%d", decade);
    else if (decade < 0)
        label = decimal_shifted(1, -decade);
    else
        g_snprintf(label.text, sizeof label.text, "1%.*s%s", decade % 3, "00",
                   prefixes[decade / 3]);
    return label;
}
