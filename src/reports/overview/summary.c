/* Where the time went, on one screen. */
#include "reports/overview/summary.h"

#include "analysis/ranges/owned_time.h"
#include "base/parallel.h"
#include "base/text.h"
#include "base/units.h"
#include "reports/gpu/gaps.h"
#include "reports/overview/analyze.h"
#include "reports/pm/launches.h"
#include "reports/ranks/waiting.h"
#include "reports/why/verdict.h"

static void add_overview(struct run *run)
{
    const struct intervals *window = selection_window(run->selection);
    struct interval extent = intervals_hull(window);
    struct table *table = summary_add_table(run, SUMMARY_OVERVIEW, 0);
    TABLE_ADD(table, integer_cell(extent.start), integer_cell(extent.end),
              integer_cell(intervals_length(window)),
              integer_cell((int64_t)trace_count(run->trace, ALL_KIND_BITS)),
              text_cell(run->trace->path));
    if (table->has_rank) {
        table->spec.title = "Files";
        return;
    }
    /* For one file, people get a sentence instead of the row. */
    for (size_t i = 0; i < table->column_count; i++)
        table->columns[i].flags |= MACHINES_ONLY;
    g_autofree char *pieces =
        window->count > 1 ? g_strdup_printf(" in %zu pieces", window->count) : g_strdup("");
    table->spec.title = result_keep(run->result, run->trace->path);
    if (!window->count)
        table_set_caption(table, "It has no events.");
    else
        table_set_caption(table, "The window is %s%s%s, from %s to %s.%s",
                          run->selection->has_window ? "" : "the whole capture: ",
                          readable_duration((double)intervals_length(window)).text, pieces,
                          typed_time(extent.start).text, typed_time(extent.end).text,
                          selector_limits_spans(run->selection->selector)
                              ? " Spans that the flags leave out count as idle or outside."
                              : "");
}

static bool has_path(struct run *run)
{
    return trace_count(run->trace, LAUNCH_KIND_BITS) && selection_window(run->selection)->count;
}

static void summarise_path(struct run *run, struct table *table)
{
    enum { SHOWN_RANKS = 2 };
    const struct selector *selector = run->selection->selector;
    if (!has_path(run))
        return;
    add_verdict(run, table, path_of(run->selection));
    table->columns[table_column(table, "next")].flags |= MACHINES_ONLY;
    if (table->has_rank) {
        table->spec.title = "Verdicts";
        table->spec.caption =
            "Each is of one file alone. `nspan why` follows the path across all ranks.";
        summary_show(run, table, SHOWN_RANKS, SHOWN_RANKS);
    }
    note_narrowed_work(run);
    if (selector->name || selector->kinds->len || selector_launchers(selector)->len)
        result_note(
            run->result,
            "the verdict is about all work in the window, whatever its name, kind or launch");
}

static void add_longest_gaps(struct run *run)
{
    add_gaps(run, &summary_tables[SUMMARY_GAPS], 1, run->query->limit ?: TOP_ROWS);
    struct table *table = result_table(run->result, "gaps");
    summary_show(run, table, summary_rows_from(table, "duration_ns", summary_share(run, 2)),
                 TOP_ROWS);
}

static struct rule_limits summary_rule_limits(void)
{
    struct rule_limits limits = default_rule_limits;
    limits.skips_costly = true;
    return limits;
}

static void add_top_findings(struct run *run)
{
    struct rule_limits limits = summary_rule_limits();
    struct table *table =
        add_findings(run, &summary_tables[SUMMARY_FINDINGS], NULL, &limits, TOP_ROWS);
    table->columns[table_column(table, "advice")].flags |= MACHINES_ONLY;
    summary_show(run, table, summary_rows_from(table, "at_stake_ns", summary_share(run, 1)),
                 TOP_ROWS);
}

static void suggest(struct run *run, struct table *table, const char *purpose, const char *command,
                    const char *flags)
{
    g_autofree char *path = shell_word(run->trace->path);
    g_autoptr(GString) line = g_string_new(NULL);
    g_string_printf(line, "nspan %s %s%s", command, query_argument(run->query, "files") ?: path,
                    flags);
    for (size_t i = 0; i < run->selection->selector->words->len && !g_str_equal(command, "view");
         i++) {
        g_autofree char *word = shell_word(run->selection->selector->words->pdata[i]);
        g_string_append_printf(line, " %s", word);
    }
    TABLE_ADD(table, text_cell(purpose), text_cell(line->str));
}

static void add_next(struct run *run, bool should_fold)
{
    bool per_rank = run->result->per_rank;
    run->result->per_rank = false;
    struct table *table = summary_add_table(run, SUMMARY_NEXT, 0);
    run->result->per_rank = per_rank;
    bool has_gpu = trace_count(run->trace, GPU_KIND_BITS);
    if (has_gpu)
        suggest(run, table, "gains", "why", "");
    suggest(run, table, "the timeline", "view", "");
    if (has_gpu)
        suggest(run, table, "advice", "analyze", "");
    if (run->result->rank != NO_VALUE)
        suggest(run, table, "slow ranks", "stats", " -r ranks,stragglers");
    suggest(run, table, has_gpu ? "each kernel" : "each name", has_gpu ? "stats" : "active",
            has_gpu ? " -r cuda_gpu_sum" : " --by kind,name");
    if (trace_count(run->trace, BIT(KIND_NVTX)))
        suggest(run, table, "the range tree", "stats",
                should_fold ? " -r nvtx_tree --fold-names" : " -r nvtx_tree");
    if (trace_count(run->trace, BIT(KIND_CPU)))
        suggest(run, table, "the CPU", "stats", " -r threads,functions");
    summary_show(run, table, TOP_ROWS, TOP_ROWS);
    if (run->query->limit)
        table->spec.caption = NULL;
}

static void declare_summary(struct needs *needs, const struct query *query G_GNUC_UNUSED)
{
    struct rule_limits limits = summary_rule_limits();
    need_rules(needs, NULL, &limits);
    need_gaps(needs);
    need_evidence(needs, FOR_OVERVIEW);
    need_owned_time(needs);
    need_selected(needs, BIT(KIND_NVTX), SELECT_LENIENT, 0);
    need_records(needs, RECORDS_THREADS);
    need_selected(needs, BIT(KIND_MEMCPY), SELECT_LENIENT,
                  BIT(ATTR_BYTES) | BIT(ATTR_OPERATIONS) | BIT(ATTR_SOURCE_MEMORY) |
                      BIT(ATTR_DESTINATION_MEMORY));
    need_counters(needs, COUNTER_MEANS);
    need_part(needs, PART_GPUS);
    need_part(needs, PART_SESSION);
}

struct overview {
    struct run *run;
    const struct classes *classes;
    bool by_class, should_fold;
};

static void add_sums(struct overview *overview)
{
    struct run *run = overview->run;
    summarise_gpus(run);
    int64_t unexplained = summarise_threads(run);
    summarise_blocking(run);
    summarise_work(run, overview->classes, overview->by_class);
    summarise_calls(run, unexplained);
    if ((overview->should_fold = summarise_ranges(run)))
        result_note(run->result, "NVTX names hold running numbers; --fold-names groups them");
    summarise_range_work(run);
    add_longest_gaps(run);
}

/** The path is built on one core, so the sums are taken meanwhile. */
static bool add_sums_or_path(void *context, unsigned worker G_GNUC_UNUSED, size_t is_path,
                             GError **error G_GNUC_UNUSED)
{
    struct overview *overview = context;
    if (is_path)
        path_of(overview->run->selection);
    else
        add_sums(overview);
    return true;
}

static bool run_summary(struct run *run, GError **error)
{
    bool by_class;
    owned(classes) classes = classes_create(query_argument(run->query, "class"), error);
    if (!classes || !query_wants_classes(run->query, &by_class, error))
        return false;
    if (run->trace->profile && by_class)
        result_note(run->result, "for profiled launches, `nspan active --by class` shows classes");
    if (run->trace->profile)
        return summarise_profile(run, error);
    add_overview(run);
    struct table *verdict = summary_add_table(run, SUMMARY_VERDICT, 0);
    struct overview overview = {run, classes, by_class};
    graph_prepare(run->selection);
    parallel_for(1 + has_path(run), add_sums_or_path, &overview, NULL);
    summarise_path(run, verdict);
    add_top_findings(run);
    summarise_statuses(run);
    if (!trace_count(run->trace, ALL_KIND_BITS)) {
        summary_add_table(run, SUMMARY_NEXT, 0);
        return run_lacks_events(run, error);
    }
    add_next(run, overview.should_fold);
    add_evidence(run, FOR_OVERVIEW);
    return true;
}

static void compare_ranks(struct result *result)
{
    owned(inquiry) inquiry = take_evidence(result);
    struct table *gpus = result_table(result, "gpus");
    add_straggler_findings(inquiry, result_table(result, "findings"));
    if (!gpus || !set_waiting_apart(inquiry, gpus, "working_kernels_ns"))
        return;
    swap_columns(gpus, "working_kernels_pct waiting_pct working_over_time",
                 "kernels_only_pct over_time");
    table_set_caption(gpus,
                      "%s Waiting is for other ranks, and the strip leaves communication out.",
                      gpus->spec.caption);
}

const struct report summary_reports[] = {
    {"summary", "Where the time went: GPUs, threads, blocking calls, top names and gaps",
     declare_summary, run_summary, summary_tables, NULL, "files=TEXT by=class class=NAME=REGEX",
     .help =
         "--limit sets how many rows the top lists have, and shows people the minor tables too.",
     .has_several_tables = true,
     .tabs =
         (const struct tab[]){{10, "summary", "Where the time went", "summary", TAB_OF_GPUS}, {0}},
     .compare_ranks = compare_ranks},
    {0},
};
