#include "reports/overview/analyze.h"

#include "base/parallel.h"
#include "base/suggest.h"
#include "base/units.h"

#include <string.h>

const struct column finding_columns[] = {
    {"at_stake_ns", COLUMN_DURATION, "The most time that a fix could win; findings can overlap"},
    {"rule", COLUMN_TEXT},
    {"gpu", COLUMN_ID, .flags = MACHINES_ONLY},
    {"pid", COLUMN_ID, .flags = OPTIONAL},
    {"count", COLUMN_COUNT, "Calls, operations or periods", .flags = MACHINES_ONLY},
    {"start_ns", COLUMN_TIME, "Of the worst occurrence", .flags = MACHINES_ONLY},
    {"end_ns", COLUMN_TIME, .flags = MACHINES_ONLY},
    {"window", COLUMN_TEXT, "The flag that selects that occurrence"},
    {"evidence", COLUMN_TEXT, .flags = PARAGRAPH},
    {"advice", COLUMN_TEXT, .flags = PARAGRAPH},
    {0},
};

struct subject {
    struct finding sum;
    int64_t worst;
};

struct collector {
    struct search search;
    const struct rule *rule;
    struct keys subjects;
    GArray *occurrences; /* if they are listed one by one */
    size_t most;
};

static void sum_up(struct search *search, const struct finding *finding)
{
    struct subject *subject = keys_at(&((struct collector *)search)->subjects,
                                      KEY(finding->gpu, finding->pid, finding->name));
    struct finding sum = *finding;
    if (subject->sum.count && finding->at_stake <= subject->worst)
        sum.time = subject->sum.time;
    sum.at_stake = add_saturating(sum.at_stake, subject->sum.at_stake);
    sum.detail = add_saturating(sum.detail, subject->sum.detail);
    sum.count += subject->sum.count;
    *subject = (struct subject){sum, MAX(subject->worst, finding->at_stake)};
}

static int compare_findings(const void *first, const void *second)
{
    const struct finding *a = first, *b = second;
    return compare_integers(b->at_stake, a->at_stake)
               ?: compare_integers(a->time.start, b->time.start);
}

static void list(struct search *search, const struct finding *finding)
{
    struct collector *collector = (struct collector *)search;
    g_array_append_vals(collector->occurrences, finding, 1);
    if (collector->occurrences->len / 2 > collector->most) {
        g_array_sort(collector->occurrences, compare_findings);
        g_array_set_size(collector->occurrences, collector->most);
    }
}

static void add_finding(struct run *run, struct table *table, const struct rule *rule,
                        const struct finding *finding)
{
    if (!finding->at_stake)
        return;
    struct interval time =
        interval_clip(finding->time, intervals_hull(selection_window(run->selection)));
    g_autofree char *window =
        g_strconcat("--time ", typed_window(time.start, MAX(time.end, time.start + 1)).text, NULL);
    g_autofree char *evidence = rule->evidence(finding, trace_text(run->trace, finding->name));
    TABLE_ADD(table, integer_cell(finding->at_stake), text_cell(rule->name),
              integer_cell(finding->gpu), integer_cell(finding->pid), integer_cell(finding->count),
              integer_cell(time.start), integer_cell(time.end), text_cell(window),
              text_cell(evidence), text_cell(rule->advice));
}

/** The DirectX rule adds names to the pool, so it cannot run beside others. */
static bool runs_alone(const struct rule *rule)
{
    return rule->kinds & BIT(KIND_DX12);
}

static bool search_rule(void *collectors, unsigned worker G_GNUC_UNUSED, size_t index,
                        GError **error G_GNUC_UNUSED)
{
    struct collector *collector = (struct collector *)collectors + index;
    if (!runs_alone(collector->rule))
        collector->rule->search(&collector->search);
    return true;
}

struct table *add_findings(struct run *run, const struct table_spec *spec, const struct rule *only,
                           const struct rule_limits *limits, size_t top)
{
    struct table *table = result_add_table(run->result, spec);
    table->spec.top = top;
    size_t count = 1;
    while (!only && rules[count].name)
        count++;
    g_autofree struct collector *collectors = g_new(struct collector, count);
    for (size_t i = 0; i < count; i++)
        collectors[i] = (struct collector){{run->selection, *limits, only ? list : sum_up},
                                           only ?: &rules[i],
                                           {3, sizeof(struct subject)},
                                           g_array_new(FALSE, FALSE, sizeof(struct finding)),
                                           top};
    if (!only)
        rules_prepare(run->selection);
    parallel_for(count, search_rule, collectors, NULL);

    for (struct collector *collector = collectors; collector < collectors + count; collector++) {
        const struct rule *rule = collector->rule;
        if (runs_alone(rule))
            rule->search(&collector->search);
        for (size_t i = 0; i < collector->occurrences->len; i++)
            add_finding(run, table, rule,
                        &g_array_index(collector->occurrences, struct finding, i));
        for (uint32_t i = 0; i < collector->subjects.count; i++)
            add_finding(run, table, rule,
                        &((struct subject *)keys_value(&collector->subjects, i))->sum);
        keys_deinit(&collector->subjects);
        g_array_unref(collector->occurrences);
    }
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
    need_rules(needs, rule);
}

static bool run_analyze(struct run *run, GError **error)
{
    const struct rule *rule;
    struct rule_limits limits;
    size_t rows;
    if (!find_rule(query_argument(run->query, "rule") ?: "all", &rule, error) ||
        !read_limits(run->query, &limits, error) || !query_rows(run->query, 50, &rows, error))
        return false;
    if (!run_require(run, rule ? rule->kinds : GPU_KIND_BITS | BIT(KIND_API) | BIT(KIND_DX12),
                     error))
        return false;
    struct table_spec spec = *run->query->report->table;
    spec.name = rule ? rule->name : spec.name;
    spec.title = rule ? rule->summary : spec.title;
    note_profiled_apart(run->trace, run->result);
    add_findings(run, &spec, rule, &limits, rows);
    return true;
}

static const struct table_spec finding_table = {
    "findings",
    "Findings",
    "Ranked by the time at stake. Findings can overlap, so the times do not add up.",
    finding_columns,
    TABLE_LIST,
    "-at_stake_ns"};

const struct report analyze_reports[] = {
    {"analyze", "Known ways to lose time, ranked by the time at stake", declare_analyze,
     run_analyze, &finding_table, NULL,
     "rule=RULE rows=N gap=MS threshold=PCT chunks=N under=DURATION",
     .help = "Without a rule, each row sums one rule over one GPU or call. With a rule, each row "
             "is one occurrence.",
     .tabs = (const struct tab[]){{80, "findings", "Findings", "analyze"}, {0}}},
    {0},
};
