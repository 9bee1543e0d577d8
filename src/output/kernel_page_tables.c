/* The long parts of the kernel page: advice, source lines and the sections' tables. */
#include "output/kernel_page.h"

#include "output/elements.h"
#include "reports/pm/common.h"

#include <inttypes.h>
#include <string.h>

enum { OPEN_ADVICE = 3, OPEN_LINES = 12, MOST_LINES = 300 };

#define PERCENT(value) decimal_rounded(value, 1).text

json_t *add_card(json_t *parent, const char *class, const char *title)
{
    json_t *card = add_element(parent, "section", class, NULL);
    add_element(card, "h2", NULL, title);
    return card;
}

void add_prose(json_t *parent, const char *class, const char *text)
{
    if (!text)
        return;
    json_t *paragraph = add_element(parent, "p", class, NULL);
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    g_auto(GStrv) pieces = g_regex_split_simple(
        "(`[^`]+`|https://docs\\.nvidia\\.com/[-A-Za-z0-9_./#]*[A-Za-z0-9/])", valid, 0, 0);
    /* The matches lie between the plain pieces. */
    for (size_t i = 0; pieces && pieces[i]; i++) {
        if (i % 2 == 0) {
            add_text(paragraph, pieces[i]);
        } else if (*pieces[i] == '`') {
            pieces[i][strlen(pieces[i]) - 1] = 0;
            add_element(paragraph, "code", NULL, pieces[i] + 1);
        } else {
            json_t *link = add_element(paragraph, "a", NULL, "docs.nvidia.com");
            set_attribute(set_attribute(link, "href", "%s", pieces[i]), "rel", "noreferrer");
            set_attribute(link, "target", "_blank");
        }
    }
}

void add_remark(json_t *parent, const char *note)
{
    g_autofree char *sentence = g_strconcat(note, ".", NULL);
    /* A note may start with a file's name. */
    if (!memchr(note, '.', strcspn(note, " ")))
        *sentence = g_ascii_toupper(*sentence);
    add_prose(parent, "muted", *note ? sentence : NULL);
}

void add_bar(json_t *parent, const char *class, double percent)
{
    json_t *track = set_attribute(add_element(parent, "svg", "track", NULL), "aria-hidden", "true");
    json_t *bar = set_attribute(add_element(track, "rect", class, NULL), "height", "100%%");
    set_attribute(bar, "width", "%s%%", PERCENT(CLAMP(percent, 0, 100)));
}

/** Some rules say their piece once for each instruction. */
static bool repeats_heading(const struct table *advice, size_t row)
{
    return row < advice->row_count && table_get(advice, row, "speedup_pct").type == CELL_NULL &&
           table_get(advice, row - 1, "speedup_pct").type == CELL_NULL &&
           text_at(advice, row, "title") == text_at(advice, row - 1, "title") &&
           text_at(advice, row, "worth") == text_at(advice, row - 1, "worth");
}

/** Returns the row after those that it has added. */
static size_t add_advice(json_t *parent, const struct table *advice, size_t row, bool is_open)
{
    json_t *fold = add_element(parent, "details", "advice", NULL);
    if (is_open)
        set_attribute(fold, "open", "open");
    json_t *summary = add_element(fold, "summary", NULL, NULL);
    add_element(summary, "b", NULL, text_at(advice, row, "title"));
    struct cell gain = table_get(advice, row, "speedup_pct");
    bool is_local = g_str_equal(text_at(advice, row, "speedup_of"), "local");
    if (gain.type != CELL_NULL)
        add_formatted(summary, "span", is_local ? "gain local" : "gain", "up to %s%% %s",
                      PERCENT(gain.real), is_local ? "locally" : "of its time");
    add_element(summary, "span", "muted", text_at(advice, row, "section"));
    do
        add_prose(fold, NULL, text_at(advice, row, "text"));
    while (repeats_heading(advice, ++row));
    return row;
}

void add_advice_card(json_t *article, const struct table *advice)
{
    json_t *card = add_card(article, "advice-card", "The profiler's advice");
    size_t gains = 0;
    while (gains < advice->row_count && g_str_equal(text_at(advice, gains, "worth"), "gain"))
        gains = add_advice(card, advice, gains, gains < OPEN_ADVICE);
    if (!advice->row_count)
        add_remark(card, NO_RULE_RESULTS);
    if (gains == advice->row_count)
        return;
    json_t *rest = add_element(card, "details", "more", NULL);
    size_t count = advice->row_count - gains;
    add_formatted(rest, "summary", NULL, "%zu remark%s that promise%s no gain", count,
                  count > 1 ? "s" : "", count > 1 ? "" : "s");
    for (size_t row = gains; row < advice->row_count;)
        row = add_advice(rest, advice, row, true);
}

static void add_line(json_t *body, const struct table *lines, size_t row)
{
    json_t *line = add_element(body, "tr", NULL, NULL);
    double percent = cell_number(table_get(lines, row, "samples_pct"));
    add_formatted(line, "td", "number", "%s%%", PERCENT(percent));
    add_bar(add_element(line, "td", NULL, NULL), "stall", percent);
    json_t *place = add_element(line, "td", "place", NULL),
           *code = add_element(line, "td", NULL, NULL);
    if (text_at(lines, row, "file"))
        set_attribute(add_formatted(place, "span", NULL, "%s:%" PRId64, text_at(lines, row, "file"),
                                    table_get(lines, row, "line").integer),
                      "title", "%s", text_at(lines, row, "path") ?: "");
    else
        add_element(place, "span", "muted", text_at(lines, row, "function") ?: "no line");
    if (text_at(lines, row, "source"))
        add_element(code, "code", NULL, text_at(lines, row, "source"));
    json_t *about = add_element(code, "small", NULL, text_at(lines, row, "reasons"));
    if (text_at(lines, row, "inlined_at"))
        add_formatted(about, "span", NULL, "; inlined at %s", text_at(lines, row, "inlined_at"));
}

static void add_lines(json_t *parent, const struct table *lines, size_t first, size_t end)
{
    json_t *body = add_element(add_element(parent, "table", "lines", NULL), "tbody", NULL, NULL);
    for (size_t row = first; row < end; row++)
        add_line(body, lines, row);
}

void add_lines_card(json_t *article, const struct result *result)
{
    json_t *card = add_card(article, "lines-card", "Samples by source line");
    if (lack_of(result)) {
        add_remark(card, lack_of(result));
        return;
    }
    const struct table *lines = result->tables->pdata[0];
    size_t count = MIN(lines->row_count, MOST_LINES);
    add_prose(card, "muted", lines->spec.caption);
    add_lines(card, lines, 0, MIN(count, OPEN_LINES));
    if (count > OPEN_LINES) {
        json_t *rest = add_element(card, "details", "more", NULL);
        add_formatted(rest, "summary", NULL, "%zu more", count - OPEN_LINES);
        add_lines(rest, lines, OPEN_LINES, count);
    }
    if (count < lines->row_count)
        add_remark(card, "`nspan stats -r kernel_lines` has all lines");
    for (size_t i = 0; i < result->notes->len; i++)
        add_remark(card, result->notes->pdata[i]);
}

/** Adds the table that starts at that row, and returns the row after it. */
static size_t add_detail_table(json_t *section, const struct table *details, size_t first)
{
    const char *title = text_at(details, first, "table");
    json_auto_t *body = add_element(NULL, "tbody", NULL, NULL);
    size_t row = first, shown = 0;
    for (; row < details->row_count && text_at(details, row, "table") == title &&
           text_at(details, row, "section") == text_at(details, first, "section");
         row++) {
        const char *instance = text_at(details, row, "instance"),
                   *label = text_at(details, row, "label");
        /* Numbered values are the points of a curve, or one for each instruction. */
        if (instance && g_ascii_isdigit(*instance))
            continue;
        json_t *line = add_element(body, "tr", NULL, NULL);
        set_attribute(add_formatted(line, "td", NULL, "%s%s%s", label ?: "", instance ? ": " : "",
                                    instance ?: ""),
                      "title", "%s", text_at(details, row, "metric") ?: "");
        add_element(line, "td", "number", text_at(details, row, "shown"));
        shown++;
    }
    if (shown && title)
        add_element(section = add_element(section, "details", "more", NULL), "summary", NULL,
                    title);
    if (shown)
        json_array_append(add_element(section, "table", NULL, NULL), body);
    return row;
}

void add_sections_card(json_t *article, const struct result *result)
{
    json_t *card = add_card(article, "sections-card", "Sections");
    if (lack_of(result)) {
        add_remark(card, lack_of(result));
        return;
    }
    const struct table *details = result->tables->pdata[0];
    json_t *columns = add_element(card, "div", "sections", NULL);
    for (size_t row = 0; row < details->row_count;) {
        const char *title = text_at(details, row, "section");
        json_auto_t *section = add_element(NULL, "div", NULL, NULL);
        add_element(section, "h3", NULL, title);
        size_t bare = json_array_size(section);
        while (row < details->row_count && text_at(details, row, "section") == title)
            row = add_detail_table(section, details, row);
        if (json_array_size(section) > bare)
            json_array_append(columns, section);
    }
}
