#include "reports/overview/analyze.h"

#include "analysis/rules/stakes.h"
#include "base/suggest.h"
#include "base/units.h"
#include "reports/kernel/findings.h"
#include "reports/ranks/waiting.h"

#include <string.h>

const struct column finding_columns[] = {
    {"at_stake_ns", COLUMN_DURATION,
     "How much sooner a replay with the fix ends; findings can overlap"},
    {"rule", COLUMN_TEXT},
    {"gpu", COLUMN_ID, .flags = MACHINES_ONLY},
    {"pid", COLUMN_ID, .flags = OPTIONAL},
    {"count", COLUMN_COUNT, "Calls, operations or periods", .flags = MACHINES_ONLY},
    {"start_ns", COLUMN_TIME, "Of the worst occurrence", .flags = MACHINES_ONLY},
    {"end_ns", COLUMN_TIME, .flags = MACHINES_ONLY},
    {"window", COLUMN_TEXT, "The flag that selects that occurrence"},
    {"evidence", COLUMN_TEXT, .flags = PARAGRAPH},
    {"advice", COLUMN_TEXT, .flags = PARAGRAPH},
    {"duration_ns", COLUMN_DURATION, "The measured time that the evidence is about",
     .flags = MACHINES_ONLY},
    {"is_culprit", COLUMN_COUNT, .flags = HIDDEN},
    {0},
};

static void add_finding(struct run *run, struct table *table, const struct stake *stake)
{
    const struct finding *finding = &stake->finding;
    struct interval time =
        interval_clip(finding->time, intervals_hull(selection_window(run->selection)));
    g_autofree char *window =
        g_strconcat("--time ", typed_window(time.start, MAX(time.end, time.start + 1)).text, NULL);
    g_autofree char *evidence =
        stake->rule->evidence(finding, trace_text(run->trace, finding->name));
    TABLE_ADD(table, integer_cell(stake->gain), text_cell(stake->rule->name),
              integer_cell(finding->gpu), integer_cell(finding->pid), integer_cell(finding->count),
              integer_cell(time.start), integer_cell(time.end), text_cell(window),
              text_cell(evidence), text_cell(stake->rule->advice), integer_cell(finding->duration),
              integer_cell(0));
    if (stake->gain == NO_VALUE)
        result_note(
            run->result,
            "there are too many findings to replay them all, so the least have no time at stake");
}

struct table *add_findings(struct run *run, const struct table_spec *spec, const struct rule *only,
                           const struct rule_limits *limits, size_t top)
{
    struct table *table = result_add_table(run->result, spec);
    table->spec.top = top;
    table->spec.order = "-is_culprit,-at_stake_ns,-duration_ns";
    g_autoptr(GArray) stakes = find_stakes(run->selection, only, limits, top);
    for (size_t i = 0; i < stakes->len; i++)
        add_finding(run, table, &g_array_index(stakes, struct stake, i));
    return table;
}

static bool find_rule(const char *name, const struct rule **found, GError **error)
{
    local(suggestion) near = {name};
    for (*found = rules; (*found)->name; ++*found) {
        if (strcmp((*found)->name, name) == 0)
            return true;
        suggestion_offer(&near, (*found)->name);
    }
    *found = NULL;
    return strcmp(name, "all") == 0 ||
           fail(error, ERROR_USAGE, "there is no rule '%s'; %s", name,
                suggestion_phrase(&near, "see `nspan analyze --help-rules`"));
}

static bool read_limits(const struct query *query, struct rule_limits *limits, GError **error)
{
    *limits = default_rule_limits;
    const char *gap = query_argument(query, "gap");
    /* As in nsys, a bare number here is in milliseconds. */
    g_autofree char *with_unit = gap && *gap && g_ascii_isdigit(gap[strlen(gap) - 1])
                                     ? g_strconcat(gap, "ms", NULL)
                                     : g_strdup(gap);
    if ((gap && !parse_time(with_unit, &limits->gap, error)) ||
        !query_duration(query, "under", &limits->tiny, error) ||
        !query_integer(query, "threshold", 0, &limits->threshold, error) ||
        !query_integer(query, "chunks", 1, &limits->chunks, error))
        return false;
    return limits->chunks <= 1000000 ||
           fail(error, ERROR_USAGE, "chunks is above the limit of 1,000,000");
}

static void declare_analyze(struct needs *needs, const struct query *query)
{
    const struct rule *rule;
    find_rule(query_argument(query, "rule") ?: "all", &rule, NULL);
    need_rules(needs, rule, &default_rule_limits);
    if (!rule)
        need_evidence(needs, FOR_OVERVIEW);
}

static bool run_analyze(struct run *run, GError **error)
{
    const struct rule *rule;
    struct rule_limits limits;
    size_t rows;
    if (!find_rule(query_argument(run->query, "rule") ?: "all", &rule, error) ||
        !read_limits(run->query, &limits, error) || !query_rows(run->query, 50, &rows, error))
        return false;
    if (run->trace->profile && !rule)
        return add_profilers_findings(run, rows, error);
    if (!run_require_timeline(run, "timeline for this rule", error) ||
        !run_require(run, rule ? rule->kinds : GPU_KIND_BITS | BIT(KIND_API) | BIT(KIND_DX12),
                     error))
        return false;
    struct table_spec spec = *run->query->report->table;
    spec.name = rule ? rule->name : spec.name;
    spec.title = rule ? rule->summary : spec.title;

    if (add_findings(run, &spec, rule, &limits, rows)->row_count >= rows && !run->query->limit &&
        !query_argument(run->query, "rows"))
        result_note(run->result,
                    "only the %zu findings with most at stake are listed; --limit 0 lists all",
                    rows);
    note_narrowed_work(run);
    if (!rule)
        add_evidence(run, FOR_OVERVIEW);
    return true;
}

static void compare_ranks(struct result *result)
{
    owned(inquiry) inquiry = take_evidence(result);
    add_straggler_findings(inquiry, result_table(result, "findings"));
}

static const struct table_spec finding_table = {
    "findings",
    "Findings",
    "Ranked by the time at stake: the most that the window would gain. Findings can overlap, so "
    "the times do not add up.",
    finding_columns,
    TABLE_LIST,
    "-at_stake_ns"};

const struct report analyze_reports[] = {
    {"analyze", "Known ways to lose time, ranked by the time at stake", declare_analyze,
     run_analyze, &finding_table, NULL,
     "rule=RULE rows=N gap=MS threshold=PCT chunks=N under=DURATION",
     .help = "Without a rule, each row sums one rule over one name, and must gain a thousandth of "
             "the window. With a rule, each row is one occurrence.",
     .tabs = (const struct tab[]){{80, "findings", "Findings", "analyze", TAB_OF_GPUS}, {0}},
     .compare_ranks = compare_ranks},
    {0},
};
