#include "output/page.h"

#include "base/units.h"
#include "output/writer.h"

#include <inttypes.h>
#include <string.h>

static const char page_style[] =
    "body { max-width: 1100px; margin: 2em auto; padding: 0 1em; }\n"
    "h1 { font-size: 1.5em; margin-bottom: 0.2em; overflow-wrap: anywhere; }\n"
    ".row { display: grid; grid-template-columns: 15em 1fr; gap: 1em; align-items: center; margin: "
    "0.3em 0; }\n"
    ".row > span { overflow: hidden; text-overflow: ellipsis; white-space: nowrap; }\n"
    ".bar { display: flex; height: 1.7em; border-radius: 3px; overflow: hidden; }\n"
    ".bar div { overflow: hidden; white-space: nowrap; text-align: center; line-height: 1.7em; "
    "color: #fff; }\n"
    ".key { display: inline-block; width: 0.8em; height: 0.8em; margin: 0 0.3em 0 1em; "
    "border-radius: 2px; }\n"
    ".c0 { background: #2a7ab0; } .c1 { background: #c9701c; } .c2 { background: #8456b8; }\n"
    ".c3 { background: #2e8b57; } .c4 { background: #b04a5a; } .bar .rest, .rest { background: "
    "#8883; color: inherit; }\n"
    "svg { width: 100%; height: 3em; display: block; background: #8882; } path { fill: #2a7ab0; }\n"
    ".axis { display: flex; justify-content: space-between; opacity: 0.75; }\n"
    ".finding { border-left: 3px solid #c9701c; padding: 0.1em 0.8em; margin: 0.8em 0; "
    "overflow-wrap: anywhere; }\n"
    ".verdict { border-left: 3px solid #2a7ab0; padding: 0 0.8em; margin: 1em 0; "
    "overflow-wrap: anywhere; }\n"
    ".verdict p { margin: 0.4em 0; } .verdict p:first-child { font-size: 1.15em; }\n"
    ".finding p { margin: 0; } .charted { margin-top: 0.8em; overflow-x: auto; }\n";

static void append_tag(GString *out, const char *open, const char *text, const char *close)
{
    append_html(g_string_append(out, open), text);
    g_string_append(out, close);
}

static void append_heading(GString *out, const struct table_spec *spec)
{
    append_tag(out, "<h2>", spec->title, "</h2>\n");
    if (spec->caption)
        append_tag(out, "<p>", spec->caption, "</p>\n");
}

static void append_table(GString *out, const struct table *table)
{
    struct writer_options options = {{FORMAT_HTABLE}, .limit = SIZE_MAX};
    owned(writer) writer = writer_create(NULL, &options);
    table_send(table, &writer->sink);
    writer_finish(writer, NULL);
    g_string_append(out, writer->pending->str);
}

/** Opens a chart's row with the cells that say whose it is: those before the first measure. */
static void begin_row(GString *out, const struct table *table, size_t row)
{
    g_autoptr(GString) label = g_string_new(NULL);
    for (size_t i = 0;
         table->columns[i].type <= COLUMN_ID && strcmp(table->columns[i].name, "slice") != 0; i++) {
        struct cell cell = table_cell(table, row, i);
        if (cell.type == CELL_INTEGER && strcmp(table->columns[i].name, "pid") != 0)
            g_string_append_printf(label, "%s %" PRId64 " ", table->columns[i].name, cell.integer);
        else if (cell.type == CELL_TEXT)
            g_string_append(label, cell.text);
    }
    append_tag(out, "<div class=\"row\"><span>", label->str, "</span>");
}

static bool is_shown_percentage(const struct column *column)
{
    return column->type == COLUMN_PERCENT && !(column->flags & MACHINES_ONLY);
}

/** A row's percentages as a bar, or for NULL as its legend. Idle time is uncoloured. */
static void append_parts(GString *out, const struct table *table, const struct cell *cells)
{
    for (size_t i = 0, colour = 0; i < table->column_count; i++) {
        if (!is_shown_percentage(&table->columns[i]))
            continue;
        bool is_rest = g_strv_contains((const char *[]){"idle_pct", "outside_pct", NULL},
                                       table->columns[i].name);
        g_autofree char *class = is_rest ? g_strdup("rest") : g_strdup_printf("c%zu", colour++);
        g_autofree char *name = g_strdelimit(
            g_strndup(table->columns[i].name, strlen(table->columns[i].name) - strlen("_pct")), "_",
            ' ');
        double percent = cells ? cell_number(cells[i]) : 0;
        if (!cells)
            g_string_append_printf(out, "<span class=\"key %s\"></span>%s", class, name);
        else if (percent > 0)
            g_string_append_printf(
                out, "<div class=\"%s\" style=\"width:%s%%\" title=\"%s %s%%\">%s%s</div>", class,
                decimal_rounded(percent, 3).text, name, decimal_rounded(percent, 1).text,
                percent >= 6 ? decimal_rounded(percent, 1).text : "", percent >= 6 ? "%" : "");
    }
}

static void append_bars(GString *out, const struct table *table)
{
    g_autofree struct cell *cells = g_new(struct cell, table->column_count);
    for (size_t row = 0; row < table->row_count; row++) {
        begin_row(out, table, row);
        append_parts(g_string_append(out, "<div class=\"bar\">"), table,
                     table_read_row(table, row, cells));
        g_string_append(out, "</div></div>\n");
    }
    append_parts(g_string_append(out, "<div class=\"row\"><span></span><div>"), table, NULL);
    g_string_append(out, "</div></div>\n");
}

static void append_series(GString *out, const struct table *series)
{
    append_heading(
        out,
        &(struct table_spec){
            .title = "GPUs over time",
            .caption = "The height is the share of each slice of time in which the GPU had work."});
    for (size_t first = 0, end = 1; first < series->row_count; first = end++) {
        while (end < series->row_count && table_get(series, end, "slice").integer)
            end++;
        begin_row(out, series, first);
        g_string_append_printf(out,
                               "<div><svg viewBox=\"0 0 %zu 100\" preserveAspectRatio=\"none\" "
                               "role=\"img\"><path d=\"M0 100",
                               end - first);
        for (size_t row = first; row < end; row++)
            g_string_append_printf(
                out, "V%sh1",
                decimal_rounded(100 - cell_number(table_get(series, row, "busy_pct")), 1).text);
        g_string_append_printf(
            out,
            "V100z\"/></svg><div class=\"axis\"><span>%s</span><span>%s</span></div></div></div>\n",
            typed_time(table_get(series, first, "start_ns").integer).text,
            typed_time(table_get(series, end - 1, "end_ns").integer).text);
    }
}

static void append_findings(GString *out, const struct table *findings)
{
    append_heading(out, &findings->spec);
    for (size_t row = 0; row < findings->row_count; row++) {
        struct cell at_stake = table_get(findings, row, "at_stake_ns");
        g_string_append(out, "<div class=\"finding\">");
        if (at_stake.type != CELL_NULL)
            append_tag(out, "<b>", readable_duration(cell_number(at_stake)).text, "</b> ");
        if (findings->has_rank)
            g_string_append_printf(out, "rank %" PRId64 ": ", table_cell(findings, row, 0).integer);
        append_tag(out, "", table_get(findings, row, "evidence").text, "");
        append_tag(out, "<p>", table_get(findings, row, "advice").text, "</p>");
        append_tag(out, "<code>", table_get(findings, row, "rule").text, " ");
        append_tag(out, "", table_get(findings, row, "window").text, "</code></div>\n");
    }
}

/** `verdict` may be NULL. */
static void append_verdict(GString *out, const struct table *verdict)
{
    for (size_t row = 0; verdict && row < verdict->row_count; row++) {
        g_string_append(out, "<div class=\"verdict\"><p>");
        if (verdict->has_rank)
            g_string_append_printf(out, "Rank %" PRId64 ": ", table_cell(verdict, row, 0).integer);
        append_tag(out, "", table_get(verdict, row, "text").text, "</p>");
        struct cell next = table_get(verdict, row, "next");
        if (next.type == CELL_TEXT)
            append_tag(out, "<p>", next.text, "</p>");
        g_string_append(out, "</div>\n");
    }
}

static void append_path(GString *out, const struct result *why)
{
    for (const char *const *name = (const char *[]){"causes", "path", "processes", NULL}; *name;
         name++) {
        const struct table *table = result_table(why, *name);
        if (!table || !table->row_count || table->spec.flags & TABLE_REPLACED)
            continue;
        append_heading(out, &table->spec);
        append_table(g_string_append(out, "<div>"), table);
        g_string_append(out, "</div>\n");
    }
}

GString *render_page(const char *title, const struct result *summary, const struct result *series,
                     const struct result *findings, const struct result *why)
{
    GString *out =
        g_string_new("<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
                     "<meta name=\"viewport\" content=\"width=device-width\">\n"
                     "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
                     "style-src 'unsafe-inline'\">\n");
    append_tag(out, "<title>", title, "</title>\n");
    g_string_append_printf(out,
                           "<style>\n%s%s</style>\n</head>\n<body>\n<h1>Where the time went</h1>\n",
                           html_style, page_style);
    /* The summary judges each file alone, while `why` follows the path across ranks. */
    bool has_path = why && why->is_captured;
    append_verdict(out, result_table(has_path ? why : summary, "verdict"));
    for (size_t i = 0; i < summary->notes->len; i++)
        append_tag(out, "<p>Note: ", summary->notes->pdata[i], "</p>\n");
    if (has_path)
        append_path(out, why);
    for (size_t i = 0; i < summary->tables->len; i++) {
        const struct table *table = summary->tables->pdata[i];
        const char *name = table->spec.name;
        if (!table->row_count || table->spec.flags & TABLE_REPLACED || strcmp(name, "verdict") == 0)
            continue;
        if (strcmp(name, "findings") == 0) {
            append_findings(out, findings->tables->pdata[0]);
            continue;
        }
        append_heading(out, &table->spec);
        bool has_bars = strcmp(name, "gpus") == 0 || strcmp(name, "threads") == 0;
        if (has_bars)
            append_bars(out, table);
        append_table(g_string_append(out, has_bars ? "<div class=\"charted\">" : "<div>"), table);
        g_string_append(out, "</div>\n");
        if (strcmp(name, "gpus") == 0)
            append_series(out, series->tables->pdata[0]);
    }
    return g_string_append(out, "<p><br>Made by nspan " NSPAN_VERSION ".</p>\n</body>\n</html>\n");
}
