#include "output/page_charts.h"

#include "base/intervals.h"
#include "base/units.h"
#include "output/render.h"

#include <inttypes.h>
#include <string.h>

/* A part's class is its column's name, so it has one colour and place on every page. */
const char chart_style[] =
    ".chart { display: grid; grid-template-columns: fit-content(30%) 1fr; gap: 3px 0.8em;\n"
    "  font-size: 13px; line-height: 20px; }\n"
    ".legend { display: flex; flex-wrap: wrap; gap: 0 1em; margin: 0.4em 0; font-size: 13px; }\n"
    ".legend > span { white-space: nowrap; }\n"
    ".legend i { display: inline-block; width: 0.9em; height: 0.9em; margin-right: 0.35em; }\n"
    ".bar { display: flex; height: 20px; border-radius: 3px; overflow: hidden; }\n"
    ".bar div { container-type: inline-size; text-align: center; color: var(--ink, #fff); }\n"
    "@container (max-width: 3.3em) { .bar span { display: none; } }\n"
    ".bar div, .legend i { background: var(--stripes, none) var(--paint);\n"
    "  print-color-adjust: exact; }\n"
    ".chart svg { display: block; width: 100%; height: 44px; }\n"
    ".chart.many svg { height: 20px; }\n"
    ".chart path { fill: var(--paint); }\n"
    ".axis { grid-column: 2; display: flex; flex-wrap: wrap; justify-content: space-between;\n"
    "  gap: 0 1em; margin-top: -3px; font-size: 11px; line-height: 14px; opacity: 0.75; }\n"
    "@media (max-width: 600px) { .chart.threads { grid-template-columns: 1fr; gap: 0; } }\n"
    ".kernels, .kernels_only, .working_kernels, .launch { --paint: #2a7ab0; order: -1; }\n"
    ".copies, .copies_only, .copy { --paint: #b8630f; }\n"
    ".both, .synchronise { --paint: #8456b8; }\n"
    ".allocate { --paint: #278050; }\n"
    ".communication, .waiting, .other { --paint: #bd4468; }\n"
    ".waiting { --stripes: repeating-linear-gradient(135deg, #0003 0 3px, #0000 0 6px); }\n"
    ".unknown { --paint: #767676; }\n"
    ".idle, .outside { --paint: #8884; --ink: CanvasText; order: 1; }\n";

enum { MANY_ROWS = 4, CHART_WIDTH = 1200 };

struct row_chart {
    const struct table *table, *findings;
    GString *shown, *folded; /* rows */
    size_t row_count, folded_count;
    GPtrArray *parts; /* the names of those that were drawn */
};

static struct row_chart row_chart_init(const struct table *table, const struct table *findings)
{
    return (struct row_chart){table, findings, g_string_new(NULL), g_string_new(NULL),
                              .parts = g_ptr_array_new_with_free_func(g_free)};
}

static void row_chart_deinit(struct row_chart *chart)
{
    g_string_free(chart->shown, TRUE);
    g_string_free(chart->folded, TRUE);
    g_ptr_array_unref(chart->parts);
}

/** Their labels have names, and so are long. */
static bool is_of_threads(const struct row_chart *chart)
{
    return g_strcmp0(chart->table->spec.name, "threads") == 0;
}

static bool is_straggler(const struct table *findings, int64_t rank)
{
    for (size_t row = 0; findings->has_rank && row < findings->row_count; row++)
        if (table_cell(findings, row, 0).integer == rank &&
            g_str_equal(table_get(findings, row, "rule").text, "straggler"))
            return true;
    return false;
}

/** Starts a row with whose it is, and returns where the rest of it goes. */
static GString *begin_row(struct row_chart *chart, size_t row)
{
    const struct table *table = chart->table;
    g_autoptr(GString) label = g_string_new(NULL);
    for (size_t i = 0; i < table->column_count; i++) {
        const char *name = table->columns[i].name;
        struct cell cell = table_cell(table, row, i);
        if (cell.type == CELL_INTEGER &&
            g_strv_contains((const char *[]){"rank", "gpu", "tid", NULL}, name))
            g_string_append_printf(label, "%s\u00a0%" PRId64 " ", name, cell.integer);
        else if (cell.type == CELL_TEXT && g_str_equal(name, "name") && is_of_threads(chart))
            g_string_append(label, cell.text);
    }
    bool is_shown =
        chart->row_count++ < CHART_ROWS_SHOWN ||
        (table->has_rank && is_straggler(chart->findings, table_cell(table, row, 0).integer));
    chart->folded_count += !is_shown;
    GString *out = is_shown ? chart->shown : chart->folded;
    append_html_element(out, "span", "", g_strchomp(label->str));
    return out;
}

static void add_to_legend(struct row_chart *chart, const char *part)
{
    if (!g_ptr_array_find_with_equal_func(chart->parts, part, g_str_equal, NULL))
        g_ptr_array_add(chart->parts, g_strdup(part));
}

static void append_chart(GString *out, const struct row_chart *chart)
{
    g_string_append(out, "<div class=\"legend\">");
    for (size_t i = 0; i < chart->parts->len; i++) {
        g_autofree char *words = g_strdelimit(g_strdup(chart->parts->pdata[i]), "_", ' ');
        g_string_append_printf(out, "<span class=\"%s\"><i></i>%s</span>",
                               (const char *)chart->parts->pdata[i], words);
    }
    const char *class = is_of_threads(chart)           ? "chart threads"
                        : chart->row_count > MANY_ROWS ? "chart many"
                                                       : "chart";
    g_string_append_printf(out, "</div>\n<div class=\"%s\">\n%s</div>\n", class, chart->shown->str);
    if (chart->folded_count)
        g_string_append_printf(
            out, "<details><summary>%s more</summary><div class=\"%s\">\n%s</div></details>\n",
            readable_count((int64_t)chart->folded_count).text, class, chart->folded->str);
}

void append_bars(GString *out, const struct table *table, const struct table *findings)
{
    local(row_chart) chart = row_chart_init(table, findings);
    for (size_t row = 0; row < table->row_count; row++) {
        GString *bar = g_string_append(begin_row(&chart, row), "<div class=\"bar\">");
        for (size_t i = 0; i < table->column_count; i++) {
            const struct column *column = &table->columns[i];
            double percent = cell_number(table_cell(table, row, i));
            if (column->type != COLUMN_PERCENT || column->flags & MACHINES_ONLY || percent <= 0)
                continue;
            g_autofree char *part = g_strndup(column->name, strlen(column->name) - strlen("_pct"));
            add_to_legend(&chart, part);
            g_string_append_printf(bar, "<div class=\"%s\" style=\"width:%s%%\"", part,
                                   decimal_rounded(percent, 3).text);
            struct label share = decimal_rounded(percent, 1);
            g_string_append_printf(bar, " title=\"%s %s%%\"><span>%s%%</span></div>",
                                   g_strdelimit(part, "_", ' '), share.text, share.text);
        }
        g_string_append(bar, "</div>\n");
    }
    append_chart(out, &chart);
}

/** The rows of one GPU. */
struct slices {
    const struct table *table;
    size_t first, end;
};

static struct interval time_of(const struct table *series, size_t row)
{
    return (struct interval){table_get(series, row, "start_ns").integer,
                             table_get(series, row, "end_ns").integer};
}

static struct interval extent_of(struct slices slices)
{
    struct interval extent = time_of(slices.table, slices.first);
    for (size_t row = slices.first; row < slices.end; row++)
        extent = interval_widen(extent, time_of(slices.table, row));
    return extent;
}

static struct label x_of(struct interval axis, int64_t time)
{
    double share = (double)(time - axis.start) / (double)MAX(interval_length(axis), 1);
    return decimal_rounded(CHART_WIDTH * share, 1);
}

/** The outline of a column over time, as the steps of a path from left to right. */
static char *outline(struct slices slices, const char *column, struct interval axis)
{
    GString *steps = g_string_new(NULL);
    int last = 0;
    for (size_t row = slices.first; row <= slices.end; row++) {
        bool is_past = row == slices.end;
        double percent = is_past ? 0 : cell_number(table_get(slices.table, row, column));
        int height = percent > 0 ? MAX((int)lround(percent), 1) : 0;
        struct interval time = time_of(slices.table, row - is_past);
        if (height != last)
            g_string_append_printf(steps, "H%sV%d",
                                   x_of(axis, is_past ? time.end : time.start).text, 100 - height);
        last = height;
    }
    return g_string_free(steps, FALSE);
}

static void append_layers(struct row_chart *chart, GString *out, struct slices slices,
                          struct interval axis)
{
    /* From the bottom up. Each column includes the one before, so a part lies between the two. */
    static const char *const layers[][2] = {{"kernels", "compute_pct"},
                                            {"copies", "working_pct"},
                                            {"communication", "busy_pct"},
                                            {"unknown", "not_idle_pct"},
                                            {"idle", "window_pct"}};
    g_string_append_printf(out,
                           "<svg viewBox=\"0 0 %d 100\" preserveAspectRatio=\"none\" role=\"img\" "
                           "aria-label=\"The GPU's work over time\" fill-rule=\"evenodd\">",
                           CHART_WIDTH);
    g_autofree char *below = g_strdup("");
    for (size_t i = 0; i < G_N_ELEMENTS(layers); i++) {
        char *above = outline(slices, layers[i][1], axis);
        if (!g_str_equal(above, below)) {
            add_to_legend(chart, layers[i][0]);
            g_string_append_printf(out, "<path class=\"%s\" d=\"M0 100%szM0 100%sz\"/>",
                                   layers[i][0], above, below);
        }
        g_free(below);
        below = above;
    }
    g_string_append(out, "</svg>\n");
}

static void append_axis(GString *out, struct interval axis)
{
    g_string_append_printf(out, "<div class=\"axis\"><span>%s</span><span>%s</span></div>\n",
                           unit_time(axis.start).text, unit_time(axis.end).text);
}

void append_series(GString *out, const struct table *series, const struct table *findings,
                   bool is_aligned)
{
    local(row_chart) chart = row_chart_init(series, findings);
    bool shares_axis = is_aligned || !series->has_rank;
    struct interval whole = extent_of((struct slices){series, 0, series->row_count});
    for (struct slices gpu = {series, 0, 1}; gpu.first < series->row_count; gpu.first = gpu.end++) {
        while (gpu.end < series->row_count && table_get(series, gpu.end, "slice").integer)
            gpu.end++;
        struct interval axis = shares_axis ? whole : extent_of(gpu);
        GString *row = begin_row(&chart, gpu.first);
        append_layers(&chart, row, gpu, axis);
        if (!shares_axis)
            append_axis(row, axis);
    }
    if (shares_axis) {
        append_axis(chart.shown, whole);
        append_axis(chart.folded, whole);
    }
    append_chart(out, &chart);
}
