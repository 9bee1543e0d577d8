#include "output/page.h"

#include "base/text.h"
#include "base/units.h"
#include "output/page_charts.h"
#include "output/writer.h"

#include <inttypes.h>

static const char page_style[] =
    "body { max-width: 1100px; margin: 1.5em auto; padding: 0 1em; }\n"
    "h1 { font-size: 1.5em; margin: 0; }\n"
    "code { font-size: 12px; }\n"
    "footer { margin-top: 2em; opacity: 0.75; }\n"
    ".verdict, .finding { border-left: 3px solid #2a7ab0; padding-left: 0.8em; margin: 0.9em 0; }\n"
    ".verdict p:first-child { font-size: 1.15em; opacity: 1; }\n"
    ".finding { border-color: #b8630f; }\n"
    ".finding p { margin: 0; }\n"
    ".facts { display: flex; flex-wrap: wrap; align-items: baseline; gap: 0 0.9em; }\n"
    "summary { padding: 0.6em 0; cursor: pointer; }\n"
    "summary h2 { display: inline; }\n"
    "summary small { margin-left: 0.5em; white-space: nowrap; opacity: 0.75; }\n"
    "body > details:has(h2) { margin-top: 0.6em; }\n"
    /* Without scripts, only a style can open a fold where there is room. */
    "@supports selector(::details-content) {\n"
    "  @media (min-width: 601px), print {\n"
    "    .on-phones::details-content { content-visibility: visible; }\n"
    "    .on-phones > summary { display: block; padding: 1.2em 0 0.1em; pointer-events: none; }\n"
    "    .on-phones > summary small, .on-phones > summary:not(:has(h2)) { display: none; }\n"
    "    .legend ~ .on-phones { margin-top: 0.6em; }\n"
    "  }\n"
    "  @media print { details::details-content { content-visibility: visible; } }\n"
    "}\n";

/* How many stay in view; the rest are folded away. */
enum { VERDICTS_SHOWN = 2, NOTES_SHOWN = 8, FINDINGS_ON_PHONES = 3, TABLES_WITHOUT_PATH = 2 };

enum folding { FOLDED_NOWHERE, FOLDED_ON_PHONES, FOLDED_EVERYWHERE };

/** Leaves the summary open for its words. */
static GString *begin_fold(GString *out, enum folding folding)
{
    return g_string_append(out, folding == FOLDED_ON_PHONES
                                    ? "<details class=\"on-phones\"><summary>"
                                    : "<details><summary>");
}

/** Call it before each item of a list, and with `count` after the last. */
static void fold_list(GString *out, size_t index, size_t count, size_t shown, enum folding folding,
                      const char *noun)
{
    if (count > shown && index == shown)
        g_string_append_printf(begin_fold(out, folding), "%s more %s%s</summary>\n",
                               readable_count((int64_t)(count - shown)).text, noun,
                               count - shown > 1 ? "s" : "");
    else if (count > shown && index == count)
        g_string_append(out, "</details>\n");
}

static void append_paragraph(GString *out, const char *text)
{
    if (!text)
        return;
    append_html_element(out, "p", "", text);
    g_string_append_c(out, '\n');
}

static void append_heading(GString *out, const char *title, const char *caption)
{
    append_html_element(out, "h2", "", title);
    append_paragraph(out, caption);
}

static void append_table(GString *out, const struct table *table)
{
    struct writer_options options = {{FORMAT_HTABLE}, .limit = SIZE_MAX};
    owned(writer) writer = writer_create(NULL, &options);
    table_send(table, &writer->sink);
    writer_finish(writer, NULL);
    g_string_append(out, writer->pending->str);
}

static bool is_shown(const struct table *table)
{
    return table && table->row_count && !(table->spec.flags & TABLE_REPLACED);
}

static enum folding folding_of(const struct table *table, enum folding if_short)
{
    return table->row_count > CHART_ROWS_SHOWN ? FOLDED_EVERYWHERE : if_short;
}

static void append_section(GString *out, const struct table *table, enum folding if_short)
{
    if (!is_shown(table))
        return;
    enum folding folding = folding_of(table, if_short);
    if (folding) {
        append_html_element(begin_fold(out, folding), "h2", "", table->spec.title);
        g_string_append_printf(out, " <small>%s row%s</small></summary>\n",
                               readable_count((int64_t)table->row_count).text,
                               table->row_count > 1 ? "s" : "");
        append_paragraph(out, table->spec.caption);
    } else {
        append_heading(out, table->spec.title, table->spec.caption);
    }
    append_table(out, table);
    g_string_append(out, folding ? "</details>\n" : "");
}

static void append_charted(GString *out, const struct table *table, const struct table *findings)
{
    if (!is_shown(table))
        return;
    append_heading(out, table->spec.title, table->spec.caption);
    append_bars(out, table, findings);
    g_string_append(begin_fold(out, folding_of(table, FOLDED_ON_PHONES)), "As a table</summary>\n");
    append_table(out, table);
    g_string_append(out, "</details>\n");
}

static void append_gpus_over_time(GString *out, const struct page_contents *page)
{
    const struct table *series = page->series->tables->pdata[0];
    if (!series->row_count)
        return;
    g_autofree char *caption = g_strconcat(
        "The height is the share of each slice of time.",
        !series->has_rank ? ""
        : page->shifts    ? " The ranks share one axis, which is blank outside a rank's window."
                          : " The ranks are not aligned, so each row has an axis of its own.",
        NULL);
    append_heading(out, "GPUs over time", caption);
    append_series(out, series, page->findings->tables->pdata[0], page->shifts);
}

static void append_finding(GString *out, const struct table *findings, size_t row)
{
    g_string_append(out, "<div class=\"finding\"><div class=\"facts\">");
    struct cell at_stake = table_get(findings, row, "at_stake_ns");
    if (at_stake.type != CELL_NULL)
        append_html_element(out, "b", "", readable_duration(cell_number(at_stake)).text);
    append_html_element(g_string_append_c(out, ' '), "b", "",
                        table_get(findings, row, "rule").text);
    for (size_t i = 0; i < findings->column_count; i++)
        if (findings->columns[i].type == COLUMN_ID &&
            table_cell(findings, row, i).type != CELL_NULL)
            g_string_append_printf(out, " <span>%s %" PRId64 "</span>", findings->columns[i].name,
                                   table_cell(findings, row, i).integer);
    append_html_element(g_string_append_c(out, ' '), "code", "",
                        table_get(findings, row, "window").text);
    append_html(g_string_append(out, "</div>\n"), table_get(findings, row, "evidence").text);
    append_paragraph(out, table_get(findings, row, "advice").text);
    g_string_append(out, "</div>\n");
}

static void append_findings(GString *out, const struct table *findings)
{
    if (findings->row_count)
        append_heading(out, findings->spec.title, findings->spec.caption);
    for (size_t row = 0; row <= findings->row_count; row++) {
        fold_list(out, row, findings->row_count, FINDINGS_ON_PHONES, FOLDED_ON_PHONES, "finding");
        if (row < findings->row_count)
            append_finding(out, findings, row);
    }
}

static void append_verdict(GString *out, const struct table *verdict, size_t row)
{
    g_string_append(out, "<div class=\"verdict\"><p>");
    if (verdict->has_rank)
        g_string_append_printf(out, "Rank %" PRId64 ": ", table_cell(verdict, row, 0).integer);
    append_html(out, table_get(verdict, row, "text").text);
    g_string_append(out, "</p>");
    struct cell next = table_get(verdict, row, "next");
    append_paragraph(out, next.type == CELL_TEXT ? next.text : NULL);
    g_string_append(out, "</div>\n");
}

/** What the page is about, its verdict, and the notes that qualify all of it. */
static void append_top(GString *out, const struct page_contents *page, const struct table *verdict)
{
    const struct table *overview = result_table(page->summary, "overview");
    g_autoptr(GString) subject =
        g_string_new(overview->has_rank ? page->title : overview->spec.title);
    for (size_t i = 0; i < page->flags->len; i++) {
        g_autofree char *word = shell_word(page->flags->pdata[i]);
        g_string_append_printf(subject, " %s", word);
    }
    append_html_element(g_string_append(out, "<h1>Where the time went</h1>\n"), "code", "",
                        subject->str);
    append_paragraph(out, overview->has_rank ? NULL : overview->spec.caption);
    for (size_t row = 0; verdict && row <= verdict->row_count; row++) {
        fold_list(out, row, verdict->row_count, VERDICTS_SHOWN, FOLDED_EVERYWHERE, "verdict");
        if (row < verdict->row_count)
            append_verdict(out, verdict, row);
    }
    for (size_t i = 0; i <= page->notes->len; i++) {
        fold_list(out, i, page->notes->len, NOTES_SHOWN, FOLDED_EVERYWHERE, "note");
        if (i < page->notes->len)
            append_note(out, FORMAT_HDOC, page->notes->pdata[i]);
    }
}

/** The summary's tables that have no other place. The first `open_count` also show on a phone. */
static void append_other_tables(GString *out, const struct result *summary, size_t open_count)
{
    static const char *const placed[] = {"overview", "verdict", "findings",
                                         "gpus",     "threads", NULL};
    for (size_t i = 0, count = 0; i < summary->tables->len; i++) {
        const struct table *table = summary->tables->pdata[i];
        if (is_shown(table) && !g_strv_contains(placed, table->spec.name))
            append_section(out, table, count++ < open_count ? FOLDED_NOWHERE : FOLDED_ON_PHONES);
    }
}

GString *render_page(const struct page_contents *page)
{
    GString *out = g_string_new(NULL);
    begin_html_document(out, page->title);
    g_string_append_printf(out,
                           "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src "
                           "'none'; style-src 'unsafe-inline'\">\n"
                           "<style>\n%s%s</style>\n</head>\n<body>\n",
                           page_style, chart_style);
    /* The summary judges each file alone, while `why` follows the path across ranks. */
    bool has_path = page->why && page->why->is_captured;
    append_top(out, page, result_table(has_path ? page->why : page->summary, "verdict"));
    for (const char *const *name = (const char *[]){"causes", "path", "processes", NULL};
         has_path && *name; name++)
        append_section(out, result_table(page->why, *name), FOLDED_NOWHERE);
    const struct table *findings = page->findings->tables->pdata[0];
    append_findings(out, findings);
    append_charted(out, result_table(page->summary, "gpus"), findings);
    append_gpus_over_time(out, page);
    append_charted(out, result_table(page->summary, "threads"), findings);
    append_other_tables(out, page->summary, has_path ? 0 : TABLES_WITHOUT_PATH);
    const struct table *files = result_table(page->summary, "overview");
    append_section(out, files->has_rank ? files : NULL, FOLDED_ON_PHONES);
    append_section(out, page->shifts, FOLDED_ON_PHONES);
    return g_string_append(out,
                           "<footer>Made by nspan " NSPAN_VERSION ".</footer>\n</body>\n</html>\n");
}
