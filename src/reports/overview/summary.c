/* Where the time went, on one screen. */
#include "reports/report.h"

#include "analysis/gpu/busy.h"

#include "analysis/host/calls.h"
#include "analysis/name_groups.h"

#include "base/parallel.h"
#include "base/text.h"
#include "base/units.h"

#include "model/ranges.h"
#include "reports/gpu/gaps.h"
#include "reports/overview/analyze.h"
#include "reports/pm/launches.h"
#include "reports/strip.h"

#include <string.h>

enum { TOP_KERNELS = 5, TOP_ROWS = 3, TOP_THREADS = 8 };

enum { OVERVIEW, GPUS, THREADS, BLOCKING, KERNELS, CALLS, RANGES, GAPS, FINDINGS, NEXT };

#define PART(name)                                                             \
    {name "_ns", COLUMN_DURATION, NULL, FOLD_SUM, .flags = MACHINES_ONLY},     \
    {                                                                          \
        name "_pct", COLUMN_PERCENT, NULL, FOLD_RATIO, name "_ns", "window_ns" \
    }
#define WINDOW                                               \
    {                                                        \
        "window_ns", COLUMN_DURATION, .flags = MACHINES_ONLY \
    }
#define COUNT_AND_TOTAL                             \
    {"count", COLUMN_COUNT, NULL, FOLD_SUM},        \
    {                                               \
        "total_ns", COLUMN_DURATION, NULL, FOLD_SUM \
    }
#define MEAN                                                              \
    {                                                                     \
        "mean_ns", COLUMN_DURATION, NULL, FOLD_RATIO, "total_ns", "count" \
    }
#define NAME                \
    {                       \
        "name", COLUMN_TEXT \
    }

static const struct table_spec tables[] = {
    [OVERVIEW] = {"overview", NULL, NULL,
                  (const struct column[]){{"start_ns", COLUMN_TIME, "Of the window"},
                                          {"end_ns", COLUMN_TIME},
                                          {"window_ns", COLUMN_DURATION},
                                          {"events", COLUMN_COUNT, "In the whole capture"},
                                          {"file", COLUMN_TEXT},
                                          {0}},
                  TABLE_WHOLE},
    [GPUS] = {"gpus", "GPUs", "Each row adds up to 100% of the window. Memsets count as copies.",
              (const struct column[]){{"gpu", COLUMN_ID},
                                      {"name", COLUMN_TEXT, .flags = OPTIONAL},
                                      PART("kernels_only"),
                                      PART("copies_only"),
                                      PART("both"),
                                      PART("idle"),
                                      WINDOW,
                                      {"over_time", COLUMN_STRIP,
                                       "How busy each fortieth of the window was, from 0 to 8"},
                                      {0}},
              TABLE_QUIET | TABLE_WHOLE},
    [THREADS] = {"threads", "Threads that call CUDA",
                 "Time in each sort of call, adding up to 100% of the window.",
                 (const struct column[]){{"pid", COLUMN_ID},
                                         {"tid", COLUMN_ID},
                                         {"name", COLUMN_TEXT, .flags = OPTIONAL},
                                         PART("launch"),
                                         PART("copy"),
                                         PART("synchronise"),
                                         PART("allocate"),
                                         PART("other"),
                                         PART("outside"),
                                         WINDOW,
                                         {0}},
                 TABLE_QUIET, "outside_pct"},
    [BLOCKING] = {"blocking_calls", "Calls that blocked the CPU",
                  "They wait for earlier GPU work, then for their own transfer.",
                  (const struct column[]){COUNT_AND_TOTAL,
                                          {"waiting_ns", COLUMN_DURATION, NULL, FOLD_SUM},
                                          {"transfer_ns", COLUMN_DURATION, NULL, FOLD_SUM},
                                          {"other_ns", COLUMN_DURATION, NULL, FOLD_SUM},
                                          NAME,
                                          {0}},
                  TABLE_GROUPED | TABLE_QUIET, "-total_ns"},
    [KERNELS] = {"kernels", "Top kernels",
                 "Percentages are shares of the total time of all kernels.",
                 (const struct column[]){
                     COUNT_AND_TOTAL,
                     MEAN,
                     {"kernel_time_pct", COLUMN_PERCENT, NULL, FOLD_SHARE, "total_ns"},
                     NAME,
                     {0}},
                 TABLE_GROUPED | TABLE_QUIET, "-total_ns"},
    [CALLS] = {"calls", "Top CUDA calls",
               "Percentages are shares of the total time of all CUDA calls.",
               (const struct column[]){
                   COUNT_AND_TOTAL,
                   MEAN,
                   {"call_time_pct", COLUMN_PERCENT, NULL, FOLD_SHARE, "total_ns"},
                   NAME,
                   {0}},
               TABLE_GROUPED | TABLE_QUIET, "-total_ns"},
    [RANGES] = {"ranges", "Top NVTX ranges", "CPU time, including the ranges inside each.",
                (const struct column[]){COUNT_AND_TOTAL, MEAN, NAME, {0}},
                TABLE_GROUPED | TABLE_QUIET, "-total_ns"},
    [GAPS] = {"gaps", "Longest idle gaps",
              "\"Meanwhile\" is about the thread that launched the next work.", gap_columns,
              TABLE_QUIET, "-duration_ns"},
    [FINDINGS] = {"findings", "Top findings",
                  "By the time at stake; `analyze` gives advice on each.", finding_columns,
                  TABLE_LIST | TABLE_QUIET, "-at_stake_ns"},
    [NEXT] = {"next", "To dig further", NULL,
              (const struct column[]){{"for", COLUMN_TEXT, .flags = UNCUT},
                                      {"command", COLUMN_TEXT, .flags = UNCUT},
                                      {0}},
              TABLE_GROUPED | TABLE_QUIET | TABLE_HEADLESS | TABLE_WHOLE},
    {0},
};

static struct table *add_table(struct run *run, size_t which, size_t top)
{
    struct table *table = result_add_table(run->result, &tables[which]);
    table->spec.top = top && run->query->limit ? run->query->limit : top;
    return table;
}

static void add_overview(struct run *run)
{
    const struct intervals *window = selection_window(run->selection);
    struct interval extent = intervals_hull(window);
    struct table *table = add_table(run, OVERVIEW, 0);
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

static void add_gpus(struct run *run)
{
    const GArray *uses = gpu_uses(run->selection, SELECT_LENIENT, false);
    const struct intervals *window = selection_window(run->selection);
    bool has_kernels =
        trace_count(run->trace, BIT(KIND_KERNEL)) || trace_count(run->trace, BIT(KIND_GRAPH));
    struct table *table = add_table(run, GPUS, 0);
    for (size_t i = 0; i < uses->len; i++) {
        const struct gpu_use *use = &g_array_index(uses, struct gpu_use, i);
        local(intervals) copying = intervals_intersection(&use->copies, window);
        local(intervals) unhidden = intervals_difference(&copying, &use->compute);
        int64_t length = intervals_length(window), copies = intervals_length(&copying),
                busy = intervals_covered_by_both(window, &use->any, intervals_hull(window));
        int64_t both = copies - intervals_length(&unhidden) +
                       intervals_shared(&unhidden, &use->communication),
                kernels = busy - copies + both;
        char strip[STRIP_CELLS + 1];
        make_strip(strip, window, (const struct intervals *[]){&use->any}, 1, 1);
        TABLE_ADD(table, integer_cell(use->gpu), name_cell(trace_gpu_name(run->trace, use->gpu)),
                  integer_cell(has_kernels ? kernels - both : NO_VALUE),
                  integer_cell(copies - both), integer_cell(has_kernels ? both : NO_VALUE),
                  integer_cell(length - busy), integer_cell(length), text_cell(strip));
    }
    g_autoptr(GError) cause = NULL;
    if (!has_kernels && uses->len)
        result_note(run->result,
                    "CUDA kernels were not captured, so any that ran count as idle; %s",
                    trace_advice(run->trace, (enum topic)KIND_KERNEL));
    else if (!has_kernels && !run_require(run, GPU_KIND_BITS, &cause))
        result_note(run->result, "%s", cause->message);
    for (const size_t *kind = (const size_t[]){KIND_DX12_GPU, KIND_VULKAN_GPU, KIND_OPENGL_GPU, 0};
         *kind; kind++)
        if (trace_count(run->trace, BIT(*kind)))
            result_note(
                run->result,
                "GPU rows count CUDA work only; `nspan active --kind %s` shows the graphics work",
                builtin_kinds[*kind].name);
}

static void add_threads(struct run *run)
{
    g_autoptr(GArray) threads = thread_times(run->selection);
    int64_t window = intervals_length(selection_window(run->selection));
    struct table *table = add_table(run, THREADS, TOP_THREADS);
    for (size_t i = 0; i < threads->len; i++) {
        const struct thread_time *thread = &g_array_index(threads, struct thread_time, i);
        struct cell cells[5 + CALL_CATEGORIES] = {
            integer_cell(thread->pid), integer_cell(thread->tid),
            name_cell(trace_thread_name(run->trace, thread->pid, thread->tid))};
        int64_t outside = window;
        for (size_t category = 0; category < CALL_CATEGORIES; category++) {
            cells[3 + category] = integer_cell(thread->in_category[category]);
            outside -= thread->in_category[category];
        }
        cells[3 + CALL_CATEGORIES] = integer_cell(outside);
        cells[4 + CALL_CATEGORIES] = integer_cell(window);
        table_add(table, cells);
    }
    if (threads->len > table->spec.top || table->has_rank)
        table_set_caption(table, "%s The busiest come first; --limit shows more.",
                          table->spec.caption);
}

static void add_blocking(struct run *run)
{
    const GArray *calls = blocking_calls(run->selection);
    local(name_groups) groups = name_groups_init(run->trace, sizeof(struct blocking_call));
    for (size_t i = 0; i < calls->len; i++) {
        const struct blocking_call *call = &g_array_index(calls, struct blocking_call, i);
        struct blocking_call *sum =
            name_group(&groups, trace_kind(run->trace, KIND_API)->name[call->row], 0);
        *sum = (struct blocking_call){sum->row + 1, add_saturating(sum->total, call->total),
                                      add_saturating(sum->waiting, call->waiting),
                                      add_saturating(sum->transfer, call->transfer),
                                      add_saturating(sum->other, call->other)};
    }
    bool can_split = trace_count(run->trace, GPU_KIND_BITS);
    struct table *table = add_table(run, BLOCKING, TOP_ROWS);
    for (uint32_t i = 0; i < groups.keys.count; i++) {
        const struct blocking_call *sum = keys_value(&groups.keys, i);
        TABLE_ADD(table, integer_cell(sum->row), integer_cell(sum->total),
                  integer_cell(can_split ? sum->waiting : NO_VALUE),
                  integer_cell(can_split ? sum->transfer : NO_VALUE),
                  integer_cell(can_split ? sum->other : NO_VALUE),
                  string_cell(run, keys_key(&groups.keys, i)[0]));
    }
}

struct name_total {
    int64_t count, total;
};

/** One kind's spans, of which each worker totals a share. */
struct totals {
    const struct trace *trace;
    const struct selected *selected;
    size_t shares;
    struct name_groups groups[MAX_WORKERS];
};

static bool total_share(void *context, unsigned worker G_GNUC_UNUSED, size_t share,
                        GError **error G_GNUC_UNUSED)
{
    struct totals *totals = context;
    const struct selected selected = *totals->selected;
    struct name_groups groups = name_groups_init(totals->trace, sizeof(struct name_total));
    /* Ranges of the default domain, nearly all, are totalled by name with no lookup. */
    size_t strings = strings_count(totals->trace->strings),
           end = share_start(selected.count, share + 1, totals->shares);
    g_autofree struct name_total *plain = g_new0(struct name_total, strings);
    const struct track *tracks = (const struct track *)totals->trace->tracks.tuples;
    for (size_t row = share_start(selected.count, share, totals->shares); row < end; row++) {
        const struct track *track = &tracks[selected.spans->track[row]];
        int64_t duration;
        if (track->style == STYLE_MARK || !selected_take(&selected, row, &duration))
            continue;
        struct name_total *sum = track->domain
                                     ? name_group(&groups, selected.name[row], track->domain)
                                     : &plain[selected.name[row]];
        *sum = (struct name_total){sum->count + 1, add_saturating(sum->total, duration)};
    }
    for (uint32_t name = 0; name < strings; name++)
        if (plain[name].count)
            *(struct name_total *)name_group(&groups, name, 0) = plain[name];
    totals->groups[share] = groups;
    return true;
}

/** Looks at every name: their order depends on the threads that read the file. */
static bool has_numbered_names(const struct totals *totals)
{
    g_autofree bool *is_seen = g_new0(bool, strings_count(totals->trace->strings));
    size_t names = 0, numbered = 0;
    for (size_t share = 0; share < totals->shares; share++) {
        const struct keys *keys = &totals->groups[share].keys;
        for (uint32_t i = 0; i < keys->count; i++) {
            uint32_t name = keys_key(keys, i)[0];
            if (is_seen[name])
                continue;
            is_seen[name] = true;
            const char *text = trace_text(totals->trace, name);
            g_autofree char *folded = fold_name(text);
            names++;
            numbered += strcmp(text, folded) != 0;
        }
    }
    return numbered > 10 && numbered > names / 2;
}

/** Returns whether --fold-names would shorten the list. */
static bool add_top(struct run *run, size_t which, size_t kind)
{
    struct totals totals = {run->trace, select_spans(run->selection, kind, SELECT_LENIENT)};
    totals.shares = parallel_shares(totals.selected->count);
    parallel_for(totals.shares, total_share, &totals, NULL);
    bool should_fold = kind == KIND_NVTX && has_numbered_names(&totals);
    struct table *table = add_table(run, which, which == KERNELS ? TOP_KERNELS : TOP_ROWS);
    for (struct name_groups *groups = totals.groups; groups < totals.groups + totals.shares;
         groups++) {
        for (uint32_t i = 0; i < groups->keys.count; i++) {
            const struct name_total *sum = keys_value(&groups->keys, i);
            const int64_t *key = keys_key(&groups->keys, i);
            TABLE_ADD(table, integer_cell(sum->count), integer_cell(sum->total),
                      string_cell(run, range_title(run->trace, key[0], key[1])));
        }
        name_groups_deinit(groups);
    }
    return should_fold;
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
    struct table *table = add_table(run, NEXT, 0);
    run->result->per_rank = per_rank;
    bool has_gpu = trace_count(run->trace, GPU_KIND_BITS);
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
}

static void declare_summary(struct needs *needs, const struct query *query G_GNUC_UNUSED)
{
    need_rules(needs, NULL);
    need_gaps(needs);
    need_selected(needs, BIT(KIND_NVTX), SELECT_LENIENT, 0);
    need_records(needs, RECORDS_THREADS);
    need_part(needs, PART_GPUS);
    need_part(needs, PART_SESSION);
}

static bool run_summary(struct run *run, GError **error)
{
    if (run->trace->profile)
        return summarise_profile(run, error);
    add_overview(run);
    add_gpus(run);
    add_threads(run);
    add_blocking(run);
    add_top(run, KERNELS, KIND_KERNEL);
    add_top(run, CALLS, KIND_API);
    bool should_fold = add_top(run, RANGES, KIND_NVTX);
    if (should_fold)
        result_note(run->result, "NVTX names end in running numbers; --fold-names groups them");
    add_gaps(run, &tables[GAPS], 1, run->query->limit ? run->query->limit : TOP_ROWS);
    struct table *findings =
        add_findings(run, &tables[FINDINGS], NULL, &default_rule_limits, TOP_ROWS);
    findings->columns[table_column(findings, "advice")].flags |= MACHINES_ONLY;
    if (!trace_count(run->trace, ALL_KIND_BITS)) {
        add_table(run, NEXT, 0);
        return fail(error, ERROR_NOT_CAPTURED,
                    "no events were captured; `nspan info` shows what the profiler said");
    }
    add_next(run, should_fold);
    return true;
}

const struct report summary_reports[] = {
    {"summary", "Where the time went: GPUs, threads, blocking calls, top names and gaps",
     declare_summary, run_summary, tables, NULL, "files=TEXT",
     .help = "--limit sets how many rows the top lists have.", .has_several_tables = true,
     .tabs = (const struct tab[]){{10, "summary", "Where the time went", "summary"}, {0}}},
    {0},
};
