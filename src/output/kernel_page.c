#include "output/kernel_page.h"

#include "analysis/kernel/bound.h"
#include "base/kernel_names.h"
#include "output/elements.h"
#include "output/roofline_chart.h"

#include <inttypes.h>
#include <string.h>

enum { SHOWN_STALLS = 5, OPEN_NAMESAKES = 24, WRITTEN_NAMESAKES = 100 };

#define PERCENT(value) decimal_rounded(value, 1).text

struct label launch_key(size_t file, int64_t number)
{
    struct label key;
    g_snprintf(key.text, sizeof key.text, "%zu_%" PRId64, file, number);
    return key;
}

/** NaN for an empty cell. */
static double number_at(const struct table *table, size_t row, const char *column)
{
    struct cell cell = table_get(table, row, column);
    return cell.type == CELL_NULL ? NAN : cell_number(cell);
}

static struct label duration_label(double ns)
{
    return isnan(ns) ? (struct label){"no duration"} : readable_duration(ns);
}

/** It leads nowhere if the document lacks that launch. */
static json_t *add_launch_link(json_t *parent, size_t file, int64_t number,
                               const struct page_reach *reach)
{
    json_t *link = add_element(parent, "a", NULL, NULL);
    struct label key = launch_key(file, number);
    if (!reach->launches || g_hash_table_contains(reach->launches, key.text))
        set_attribute(link, "href", "#launch=%s", key.text);
    return link;
}

/** Kernels with one name follow each other, and then their grids tell them apart. */
static void add_list_entry(json_t *link, const struct table *kernels, size_t row, double all_ns)
{
    static const char *const bounds[][2] = {{"dram", "DRAM"}, {"l2", "L2"}, {"l1", "L1"}};
    const char *name = text_at(kernels, row, "name"), *bound = text_at(kernels, row, "bound");
    for (size_t i = 0; bound && i < G_N_ELEMENTS(bounds); i++)
        bound = g_str_equal(bound, bounds[i][0]) ? bounds[i][1] : bound;
    g_autofree char *brief = short_kernel_name(name);
    double total_ns = number_at(kernels, row, "total_ns");
    int64_t count = table_get(kernels, row, "launches").integer;
    bool follows_namesake = row && text_at(kernels, row - 1, "name") == name,
         precedes_namesake =
             row + 1 < kernels->row_count && text_at(kernels, row + 1, "name") == name;
    set_attribute(link, "title", "%s", name);
    if (!follows_namesake)
        add_element(link, "b", NULL, brief);
    if (follows_namesake || precedes_namesake)
        add_formatted(link, "span", "shape", "grid %s, block %s",
                      text_at(kernels, row, "grid") ?: "unknown",
                      text_at(kernels, row, "block") ?: "unknown");
    json_t *facts = add_element(link, "span", "facts", NULL),
           *time = add_element(facts, "span", NULL, duration_label(total_ns).text);
    if (count > 1)
        add_formatted(time, "span", NULL, " in %s launches", readable_count(count).text);
    if (bound)
        set_attribute(add_element(facts, "span", NULL, bound), "title", "What bounds it");
    if (kernels->row_count > 1 && total_ns > 0)
        add_bar(link, NULL, 100 * total_ns / all_ns);
}

void add_kernel_list(json_t *list, const struct result *result, size_t file, const char *title,
                     const struct page_reach *reach)
{
    add_element(list, "h2", NULL, title ?: "Kernels");
    if (lack_of(result)) {
        add_remark(list, lack_of(result));
        return;
    }
    const struct table *kernels = result_table(result, "kernels");
    double all_ns = 0;
    for (size_t row = 0; row < kernels->row_count; row++)
        all_ns += cell_number(table_get(kernels, row, "total_ns"));
    for (size_t row = 0; row < kernels->row_count; row++)
        add_list_entry(
            add_launch_link(list, file, table_get(kernels, row, "result").integer, reach), kernels,
            row, all_ns);
    for (size_t i = 0; i < result->notes->len; i++)
        add_remark(list, result->notes->pdata[i]);
}

static void add_namesakes(json_t *article, const struct launch_answers *answers,
                          const struct page_reach *reach)
{
    const struct table *all = result_table(answers->parts[PAGE_EXTRAS], "namesakes");
    if (all->row_count < 2)
        return;
    json_t *fold = add_element(article, "details", "launches", NULL);
    if (all->row_count <= OPEN_NAMESAKES)
        set_attribute(fold, "open", "open");
    add_formatted(fold, "summary", NULL, "%s launches have this name",
                  readable_count((int64_t)all->row_count).text);
    size_t count = reach->launches ? MIN(all->row_count, WRITTEN_NAMESAKES) : all->row_count;
    json_t *links = add_element(fold, "div", NULL, NULL);
    for (size_t row = 0; row < count; row++) {
        int64_t number = table_get(all, row, "result").integer;
        json_t *link = add_launch_link(links, answers->file, number, reach);
        add_formatted(link, "span", "muted", "#%" PRId64 " ", number);
        add_text(link, duration_label(number_at(all, row, "duration_ns")).text);
        set_attribute(link, "title", "Result %" PRId64 ", grid %s, block %s", number,
                      text_at(all, row, "grid") ?: "unknown",
                      text_at(all, row, "block") ?: "unknown");
        if (number == answers->number)
            set_attribute(link, "aria-current", "true");
    }
    if (count < all->row_count)
        add_element(links, "span", "muted", "…");
}

static void add_heading(json_t *article, const struct launch_answers *answers,
                        const struct table *kernel, const struct page_reach *reach)
{
    const struct table *launch = result_table(answers->parts[PAGE_EXTRAS], "launch");
    const char *name = text_at(kernel, 0, "name");
    g_autofree char *brief = short_kernel_name(name);
    json_t *line = add_element(article, "div", "title", NULL);
    add_element(line, "h1", NULL, brief);
    if (!reach->launches && table_get(launch, 0, "sampled_metrics").integer) {
        json_t *button = add_element(line, "button", "samples", "PM samples");
        set_attribute(button, "data-start", "%" PRId64, table_get(launch, 0, "start_ns").integer);
        set_attribute(button, "data-end", "%" PRId64, table_get(launch, 0, "end_ns").integer);
        set_attribute(button, "title", "Show this launch's sampled metrics over time");
    }
    if (!g_str_equal(name, brief))
        add_element(article, "p", "signature", name);
    add_formatted(article, "p", "muted", "Result %" PRId64 ": %s", answers->number,
                  text_at(kernel, 0, "launch") ?: "");
}

static void add_gauge(json_t *gauges, const char *label, const char *class, double percent,
                      const char *remark)
{
    if (isnan(percent))
        return;
    json_t *name = add_element(gauges, "span", "name", label);
    add_bar(gauges, class, percent);
    add_formatted(gauges, "b", NULL, "%s%%", PERCENT(percent));
    if (remark)
        add_element(name, "small", NULL, remark);
}

static void add_speed_of_light(json_t *cards, const struct table *kernel)
{
    static const char *const rows[][3] = {{"Compute", "compute_pct"},
                                          {"Memory", "memory_pct"},
                                          {"L1", "l1_pct", "l1_hit_pct"},
                                          {"L2", "l2_pct", "l2_hit_pct"},
                                          {"DRAM", "dram_pct"}};
    json_t *card = add_card(cards, NULL, "Speed of light");
    json_t *gauges = add_element(card, "div", "gauges", NULL);
    double bandwidth = number_at(kernel, 0, "dram_bandwidth");
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        double percent = number_at(kernel, 0, rows[i][1]),
               hits = rows[i][2] ? number_at(kernel, 0, rows[i][2]) : NAN;
        g_autofree char *remark = !isnan(hits) ? g_strconcat(PERCENT(hits), "% hits", NULL)
                                  : i + 1 == G_N_ELEMENTS(rows) && !isnan(bandwidth)
                                      ? g_strconcat(readable_size(bandwidth).text, "/s", NULL)
                                      : NULL;
        add_gauge(gauges, rows[i][0], percent >= BUSY_UNIT_PCT ? "busy" : NULL, percent, remark);
    }
    add_remark(card, text_at(kernel, 0, "speed_of_light")
                         ? "each is a share of that unit's peak"
                         : "it was not captured; collect `--section SpeedOfLight`");
    if (number_at(kernel, 0, "l1_hit_pct") > 100 || number_at(kernel, 0, "l2_hit_pct") > 100)
        add_prose(card, "muted", text_at(kernel, 0, "hit_rates"));
}

static void add_occupancy(json_t *cards, const struct table *kernel)
{
    json_t *card = add_card(cards, NULL, "Occupancy");
    json_t *gauges = add_element(card, "div", "gauges", NULL);
    double possible = number_at(kernel, 0, "theoretical_occupancy_pct");
    add_gauge(gauges, "Achieved", NULL, number_at(kernel, 0, "occupancy_pct"), NULL);
    add_gauge(gauges, "Possible", "limit", possible, NULL);
    const char *text = text_at(kernel, 0, "occupancy"), *heading = "Occupancy: ";
    add_prose(card, NULL, text && g_str_has_prefix(text, heading) ? text + strlen(heading) : text);
    if (isnan(possible))
        add_remark(card, "its limit was not captured; collect `--section Occupancy`");
}

static void add_stalls(json_t *cards, const struct table *stalls)
{
    json_t *card = add_card(cards, "stalls", "Stalls");
    json_t *gauges = add_element(card, "div", "gauges", NULL);
    for (size_t row = 0; row < MIN(stalls->row_count, SHOWN_STALLS); row++)
        add_gauge(gauges, text_at(stalls, row, "reason"), "stall",
                  number_at(stalls, row, "stall_pct"), text_at(stalls, row, "meaning"));
    add_remark(card, stalls->row_count
                         ? "each is a share of the cycles of active warps, with what they wait for"
                         : "they were not captured; collect `--section WarpStateStats`");
}

static void add_roofline(json_t *article, const struct result *roofline)
{
    json_t *card = add_card(article, "roofline-card", "Roofline");
    if (lack_of(roofline)) {
        add_remark(card, lack_of(roofline));
        return;
    }
    struct roofline_plot plot = roofline_plot_of(roofline, 0);
    add_prose(card, NULL, plot.text);
    if (!plot.point_count)
        return;
    json_t *pair = add_element(card, "div", "pair", NULL);
    add_roofline_svg(pair, &plot);
    json_t *legend = add_element(add_element(pair, "table", NULL, NULL), "tbody", NULL, NULL);
    for (size_t row = 0; row <= plot.point_count; row++) {
        g_auto(GStrv) cells = roofline_legend_row(&plot, row ? &plot.points[row - 1] : NULL);
        json_t *line = add_element(legend, "tr", NULL, NULL);
        for (size_t i = 0; i < LEGEND_COLUMNS; i++)
            add_element(line, row ? "td" : "th", is_legend_number(i) ? "number" : NULL, cells[i]);
    }
}

json_t *launch_article(const struct launch_answers *answers, const struct page_reach *reach)
{
    const struct table *kernel = result_table(answers->parts[PAGE_SCREEN], "kernels");
    json_t *article = add_element(NULL, "article", NULL, NULL);
    set_attribute(article, "id", "launch=%s", launch_key(answers->file, answers->number).text);
    add_heading(article, answers, kernel, reach);
    add_namesakes(article, answers, reach);
    add_prose(article, "conclusion", text_at(kernel, 0, "verdict"));
    json_t *cards = add_element(article, "div", "cards", NULL);
    add_speed_of_light(cards, kernel);
    add_occupancy(cards, kernel);
    add_stalls(cards, result_table(answers->parts[PAGE_SCREEN], "stalls"));
    add_roofline(article, answers->parts[PAGE_ROOFLINE]);
    add_advice_card(article, result_table(answers->parts[PAGE_EXTRAS], "advice"));
    add_lines_card(article, answers->parts[PAGE_LINES]);
    add_sections_card(article, answers->parts[PAGE_DETAILS]);
    return article;
}
