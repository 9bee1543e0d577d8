/* The instances of a repeated NVTX range, and which of them stand out. */
#include "reports/report.h"

#include "analysis/gpu/busy.h"
#include "analysis/iterations/loop.h"
#include "base/sort.h"
#include "model/ranges.h"

#include <stdlib.h>

/** An instance of the range, or an iteration where no range marks the loop. */
struct step_row {
    int64_t pid, tid, index;
    struct interval time;
    const char *name;
    bool is_open; /* it ends with its own work, and so may look fast */
};

/** Frees `found`; NULL means that an error is set. */
static bool add_ranges(struct trace *trace, GArray *found, GArray *steps)
{
    const struct spans *ranges = trace_spans(trace, KIND_NVTX);
    g_autoptr(GArray) rows = found;
    for (uint32_t i = 0; rows && i < rows->len; i++) {
        uint32_t row = g_array_index(rows, uint32_t, i);
        const struct track *track = span_track(trace, ranges, row);
        g_array_append_vals(steps,
                            &(struct step_row){track->pid, track->tid, i,
                                               span_interval(ranges, row),
                                               trace_text(trace, ranges->name[row])},
                            1);
    }
    return rows;
}

static void add_iterations(struct run *run, struct selection *whole, const struct loop *loop,
                           GArray *steps)
{
    /* From the tracks, as --kind and --name leave out work but no steps. */
    local(keys) processes = {1};
    for (size_t kind = 0; kind < GPU_KINDS; kind++) {
        const GArray *tracks = trace_kind(run->trace, kind)->tracks;
        for (size_t i = 0; i < tracks->len; i++)
            keys_add(&processes, &trace_track(run->trace, g_array_index(tracks, uint32_t, i))->pid);
    }
    g_autofree int64_t *pids = g_new(int64_t, processes.count);
    for (uint32_t i = 0; i < processes.count; i++)
        pids[i] = keys_key(&processes, i)[0];
    sort_integers(pids, processes.count);
    for (uint32_t i = 0; i < processes.count; i++) {
        owned(loop) own = loop_in_process(whole, loop, pids[i]);
        for (size_t index = 0; own && index < own->count; index++)
            g_array_append_vals(
                steps,
                &(struct step_row){own->pid, NO_VALUE, (int64_t)index, own->iterations[index].time,
                                   result_keep(run->result, loop->marker), index + 1 == own->count},
                1);
    }
}

static const char *named_range(const struct query *query, const struct selector *selector)
{
    return query_argument(query, "range") ?: selector->nvtx->len ? selector->nvtx->pdata[0] : NULL;
}

static bool find_steps(struct run *run, GArray *steps, GError **error)
{
    const struct selector *selector = run->selection->selector;
    const char *name = named_range(run->query, selector);
    if (name)
        return run_require(run, BIT(KIND_NVTX), error) &&
               add_ranges(run->trace, find_ranges(run->trace, name, selector->fold_names, error),
                          steps);
    if (selector->nvtx_patterns->len)
        return add_ranges(run->trace,
                          find_matching_ranges(run->trace, selector->nvtx_patterns, error), steps);
    /* The window chooses among the steps, and may hold too few to show the loop. */
    struct selection whole = {run->trace, selector};
    owned(loop) loop = loop_create(&whole, selector->marker, error);
    if (!loop)
        return false;
    result_note(run->result, "took %s as the step; choose another with -r steps:NAME", loop->title);
    if (loop->range)
        return add_ranges(run->trace, find_ranges(run->trace, loop->range, loop->is_folded, error),
                          steps);
    add_iterations(run, &whole, loop, steps);
    return true;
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

static void add_process(struct run *run, struct table *table, const GArray *steps, int64_t pid)
{
    const struct selection *selection = run->selection;
    g_autofree int64_t *lengths = g_new(int64_t, steps->len);
    g_autofree uint32_t *chosen = g_new(uint32_t, steps->len);
    size_t count = 0;
    for (uint32_t i = 0; i < steps->len; i++) {
        const struct step_row *step = &g_array_index(steps, struct step_row, i);
        lengths[count] = interval_length(step->time);
        chosen[count] = i;
        /* A cut step would pass for a fast one. */
        count +=
            step->pid == pid && selection_has_thread(selection, pid, step->tid) &&
            (!selection->has_window ||
             window_take(&selection->window,
                         selection->selector->edges == EDGES_OVERLAP ? EDGES_OVERLAP : EDGES_INSIDE,
                         step->time, &lengths[count]));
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
        const struct step_row *step = &g_array_index(steps, struct step_row, chosen[i]);
        struct interval time = step->time;
        int64_t excess = interval_length(time) - median;
        TABLE_ADD(
            table, integer_cell(pid), integer_cell(step->index), integer_cell(time.start),
            integer_cell(time.end), integer_cell(interval_length(time)),
            integer_cell(trace_count(run->trace, GPU_KIND_BITS) ? intervals_covered(&work, time)
                                                                : NO_VALUE),
            percent_cell((double)excess, (double)median),
            text_cell(count < 3 || llabs(excess) <= limit || (step->is_open && excess < 0) ? NULL
                      : excess > 0                                                         ? "slow"
                                   : "fast"),
            name_cell(step->name));
    }
}

static void declare_steps(struct needs *needs, const struct query *query)
{
    if (!named_range(query, needs->selector))
        need_loop(needs);
    need_whole(needs, BIT(KIND_NVTX), 0);
    need_selected(needs, GPU_KIND_BITS, SELECT_LENIENT, 0);
    needs->aspects |= ASPECT_TID | ASPECT_FOLDING;
}

static bool run_steps(struct run *run, GError **error)
{
    g_autoptr(GArray) steps = g_array_new(FALSE, FALSE, sizeof(struct step_row));
    if (!find_steps(run, steps, error))
        return false;
    struct table *table = run_table(run);
    local(keys) processes = {1};
    for (size_t i = 0; i < steps->len; i++)
        keys_add(&processes, &g_array_index(steps, struct step_row, i).pid);
    for (uint32_t i = 0; i < processes.count; i++)
        add_process(run, table, steps, keys_key(&processes, i)[0]);
    return true;
}

static const struct table_spec step_table = {
    NULL, "Steps",
    "Percentages compare with the median step of the same process. An outlier is over 3.5 robust "
    "deviations and 10% from it.",
    (const struct column[]){
        {"pid", COLUMN_ID},
        {"step", COLUMN_ID,
         "The index that --nvtx NAME/INDEX takes; for a kernel's or graph's, --iteration"},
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
     .help = "Name the range as steps:NAME or with --nvtx or --nvtx-match; otherwise the loop of "
             "`nspan iterations` is taken. Steps that cross the window's edge count only with "
             "--edges overlap.",
     .bare_argument = "range"},
    {0},
};
