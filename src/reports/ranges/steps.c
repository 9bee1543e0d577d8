/* The instances of a repeated NVTX range, and which of them stand out. */
#include "reports/report.h"

#include "analysis/gpu/busy.h"
#include "analysis/name_groups.h"
#include "model/ranges.h"

#include <stdlib.h>
#include <string.h>

struct step_candidate {
    int64_t count, total;
};

/** The range, ignoring running numbers, that repeats on some thread and takes the most time. */
static const char *guess_step(struct trace *trace)
{
    const struct spans *ranges = trace_spans(trace, KIND_NVTX);
    const uint32_t *names = range_names(trace, true);
    local(name_groups) groups = name_groups_init(trace, sizeof(struct step_candidate));
    for (size_t row = 0; row < ranges->count; row++) {
        struct step_candidate *candidate = name_group(&groups, names[row], ranges->track[row]);
        *candidate = (struct step_candidate){
            candidate->count + 1,
            add_saturating(candidate->total, interval_length(span_interval(ranges, row)))};
    }
    const char *best = NULL;
    int64_t most = 0;
    for (uint32_t i = 0; i < groups.keys.count; i++) {
        const struct step_candidate *candidate = keys_value(&groups.keys, i);
        const char *name = trace_text(trace, keys_key(&groups.keys, i)[0]);
        if (candidate->count >= 3 && !g_str_has_prefix(name, "MPI_") &&
            (candidate->total > most ||
             (best && candidate->total == most && strcmp(name, best) < 0))) {
            best = name;
            most = candidate->total;
        }
    }
    return best;
}

static GArray *find_steps(struct run *run, GError **error)
{
    const struct selector *selector = run->selection->selector;
    const char *name = query_argument(run->query, "range")
                           ?: selector->nvtx->len ? selector->nvtx->pdata[0]
                                                  : NULL;
    if (!name && selector->nvtx_patterns->len)
        return find_matching_ranges(run->trace, selector->nvtx_patterns, error);
    bool folded = selector->fold_names || !name;
    if (!name && (name = guess_step(run->trace)))
        result_note(run->result, "took '%s' as the step; choose another with -r steps:NAME", name);
    if (!name)
        error_set(error, ERROR_NOT_CAPTURED,
                  "no NVTX range repeats three times; mark each step with one, or name it with -r "
                  "steps:NAME");
    return name ? find_ranges(run->trace, name, folded, error) : NULL;
}

/** Beyond 3.5 robust standard deviations, and beyond a tenth of the median. */
static int64_t outlier_limit(int64_t *lengths, size_t count, int64_t *median)
{
    *median = select_rank(lengths, count, (count - 1) / 2);
    for (size_t i = 0; i < count; i++)
        lengths[i] = llabs(lengths[i] - *median);
    double limit = 3.5 * 1.4826 * (double)select_rank(lengths, count, (count - 1) / 2);
    return (int64_t)MIN(MAX(limit, (double)*median / 10), (double)MAX_TIME);
}

static void add_process(struct run *run, struct table *table, const GArray *rows, int64_t pid)
{
    struct trace *trace = run->trace;
    const struct selection *selection = run->selection;
    const struct spans *ranges = trace_kind(trace, KIND_NVTX);
    g_autofree int64_t *lengths = g_new(int64_t, rows->len);
    g_autofree uint32_t *chosen = g_new(uint32_t, rows->len);
    size_t count = 0;
    for (uint32_t i = 0; i < rows->len; i++) {
        uint32_t row = g_array_index(rows, uint32_t, i);
        const struct track *track = span_track(trace, ranges, row);
        lengths[count] = interval_length(span_interval(ranges, row));
        chosen[count] = i;
        /* A cut step would pass for a fast one. */
        count +=
            track->pid == pid && selection_has_thread(selection, pid, track->tid) &&
            (!selection->has_window ||
             window_take(&selection->window,
                         selection->selector->edges == EDGES_OVERLAP ? EDGES_OVERLAP : EDGES_INSIDE,
                         span_interval(ranges, row), &lengths[count]));
    }
    if (!count)
        return;
    int64_t median, limit = outlier_limit(lengths, count, &median);
    local(intervals) work = {0};
    const GArray *uses = gpu_uses(run->selection, SELECT_LENIENT, true);
    for (size_t i = 0; i < uses->len; i++)
        if (g_array_index(uses, struct gpu_use, i).pid == pid)
            intervals_include(&work, &g_array_index(uses, struct gpu_use, i).any);
    intervals_index(&work);
    for (size_t i = 0; i < count; i++) {
        uint32_t row = g_array_index(rows, uint32_t, chosen[i]);
        struct interval time = span_interval(ranges, row);
        int64_t excess = interval_length(time) - median;
        TABLE_ADD(table, integer_cell(pid), integer_cell(chosen[i]), integer_cell(time.start),
                  integer_cell(time.end), integer_cell(interval_length(time)),
                  integer_cell(trace_count(trace, GPU_KIND_BITS) ? intervals_covered(&work, time)
                                                                 : NO_VALUE),
                  percent_cell((double)excess, (double)median),
                  text_cell(count < 3 || llabs(excess) <= limit ? NULL
                            : excess > 0                        ? "slow"
                                                                : "fast"),
                  string_cell(run, ranges->name[row]));
    }
}

static void declare_steps(struct needs *needs, const struct query *query G_GNUC_UNUSED)
{
    need_whole(needs, BIT(KIND_NVTX), 0);
    need_selected(needs, GPU_KIND_BITS, SELECT_LENIENT, 0);
    needs->aspects |= ASPECT_TID | ASPECT_FOLDING;
}

static bool run_steps(struct run *run, GError **error)
{
    g_autoptr(GArray) rows =
        run_require(run, BIT(KIND_NVTX), error) ? find_steps(run, error) : NULL;
    if (!rows)
        return false;
    struct table *table = run_table(run);
    local(keys) processes = {1};
    for (size_t i = 0; i < rows->len; i++)
        keys_add(&processes, &span_track(run->trace, trace_kind(run->trace, KIND_NVTX),
                                         g_array_index(rows, uint32_t, i))
                                  ->pid);
    for (uint32_t i = 0; i < processes.count; i++)
        add_process(run, table, rows, keys_key(&processes, i)[0]);
    return true;
}

static const struct table_spec step_table = {
    NULL, "Steps",
    "Percentages compare with the median step of the same process. An outlier is over 3.5 robust "
    "deviations and 10% from it.",
    (const struct column[]){
        {"pid", COLUMN_ID},
        {"step", COLUMN_ID, "The index that --nvtx NAME/INDEX takes"},
        {"start_ns", COLUMN_TIME},
        {"end_ns", COLUMN_TIME, .flags = MACHINES_ONLY},
        {"duration_ns", COLUMN_DURATION},
        {"gpu_active_ns", COLUMN_DURATION, "When the process had GPU work running meanwhile",
         .flags = OPTIONAL},
        {"vs_median_pct", COLUMN_PERCENT, "How much longer than the median", .flags = SIGNED},
        {"outlier", COLUMN_TEXT, "slow, fast or empty"},
        {"name", COLUMN_TEXT},
        {0}}};

const struct report step_reports[] = {
    {"steps", "Time of each instance of a repeated NVTX range, with outliers", declare_steps,
     run_steps, &step_table, NULL, "range=NAME",
     .help = "Name the range as steps:NAME or with --nvtx or --nvtx-match; otherwise the repeated "
             "range with the most "
             "time is taken. Steps that cross the window's edge count only with --edges overlap.",
     .bare_argument = "range"},
    {0},
};
