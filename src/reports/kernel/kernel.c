#include "reports/kernel/kernel.h"

#include "analysis/kernel/advice.h"
#include "analysis/kernel/stall_reasons.h"
#include "reports/kernel/roofline.h"
#include "reports/kernel/sentences.h"

#include <math.h>

enum { OVERVIEW, KERNELS, STALLS };
enum { SHOWN_KERNELS = 5, OVERVIEW_ROWS = 15, SHOWN_ADVICE = 3 };

#define FIGURE(name, type, help)                 \
    {                                            \
        name, type, help, .flags = MACHINES_ONLY \
    }
#define LINE(name)                            \
    {                                         \
        name, COLUMN_TEXT, .flags = PARAGRAPH \
    }

static const struct table_spec tables[] = {
    [OVERVIEW] = {"overview", "Kernels", "Percentages are shares of the peak.",
                  (const struct column[]){
                      {"result", COLUMN_ID, "The launch that stands for the others"},
                      {"launches", COLUMN_COUNT},
                      {"total_ns", COLUMN_DURATION},
                      {"bound", COLUMN_TEXT},
                      {"compute_pct", COLUMN_PERCENT},
                      {"memory_pct", COLUMN_PERCENT},
                      {"name", COLUMN_TEXT, .flags = KERNEL_NAME},
                      {0}},
                  TABLE_QUIET},
    [KERNELS] =
        {"kernels", NULL, NULL,
         (const struct column[]){
             {"name", COLUMN_TEXT, .flags = KERNEL_NAME},
             {"result", COLUMN_ID, "The launch with the median duration, which all figures are of"},
             FIGURE("launches", COLUMN_COUNT, "With this name, grid and block"),
             FIGURE("bound", COLUMN_TEXT, "compute, dram, l2, l1, memory, latency or grid"),
             /* These follow enum figure. */
             FIGURE("duration_ns", COLUMN_DURATION, NULL),
             FIGURE("compute_pct", COLUMN_PERCENT, "This and the next four are shares of the peak"),
             FIGURE("memory_pct", COLUMN_PERCENT, NULL),
             FIGURE("l1_pct", COLUMN_PERCENT, NULL),
             FIGURE("l2_pct", COLUMN_PERCENT, NULL),
             FIGURE("dram_pct", COLUMN_PERCENT, NULL),
             FIGURE("dram_bandwidth", COLUMN_RATE, "Bytes per second"),
             FIGURE("occupancy_pct", COLUMN_PERCENT, "Achieved"),
             FIGURE("theoretical_occupancy_pct", COLUMN_PERCENT, NULL),
             FIGURE("registers", COLUMN_COUNT, "Of each thread"),
             FIGURE("shared_bytes", COLUMN_BYTES, "Allocated to each block"),
             FIGURE("waves", COLUMN_REAL, "How many times the grid fills the GPU"),
             FIGURE("l1_hit_pct", COLUMN_PERCENT, NULL),
             FIGURE("l2_hit_pct", COLUMN_PERCENT, NULL),
             FIGURE("occupancy_limiters", COLUMN_TEXT,
                    "registers, shared_mem, warps, blocks or barriers"),
             LINE("launch"),
             LINE("verdict"),
             LINE("speed_of_light"),
             LINE("roofline"),
             LINE("occupancy"),
             LINE("hit_rates"),
             LINE("stalls"),
             LINE("source_lines"),
             LINE("advice"),
             LINE("more_advice"),
             {0}},
         TABLE_LIST | TABLE_SPACED},
    [STALLS] = {"stalls", NULL, NULL,
                (const struct column[]){
                    {"result", COLUMN_ID},
                    {"reason", COLUMN_TEXT},
                    {"stall_pct", COLUMN_PERCENT, "Of the cycles of active warps"},
                    {"meaning", COLUMN_TEXT, "What the warps wait for"},
                    {0}},
                TABLE_QUIET | TABLE_REPLACED},
    {0},
};

static struct cell figure_cell(struct run *run, const struct profiled_launch *launch,
                               enum figure figure)
{
    double value = launch_figure(run->trace, launch, figure);
    bool is_whole =
        figure == FIGURE_DURATION || figure == FIGURE_REGISTERS || figure == FIGURE_SHARED_MEMORY;
    return isnan(value)                       ? NULL_CELL
           : is_whole && fabs(value) < 0x1p62 ? integer_cell((int64_t)value)
                                              : real_cell(value);
}

/** Takes the text over. */
static struct cell line_cell(struct run *run, char *text)
{
    g_autofree char *line = text;
    return text_cell(result_keep(run->result, line));
}

static char *list_limiters(unsigned limiters)
{
    GString *text = g_string_new(NULL);
    for (enum limiter limiter = 0; limiter < LIMITERS; limiter++)
        if (limiters & BIT(limiter))
            g_string_append_printf(text, "%s%s", text->len ? "," : "", limiter_names[limiter]);
    return g_string_free(text, !text->len);
}

/** Fills two cells: the leading advice whole, and the titles of the next. */
static void add_advice(struct run *run, const struct profiled_launch *launch, struct cell *cells)
{
    g_autoptr(GPtrArray) ranked = rank_advice(launch);
    g_autofree char *first =
        ranked->len ? describe_advice(run->trace, ranked->pdata[0], true) : NULL;
    GString *more = g_string_new(NULL);
    for (size_t i = 1; i < MIN(ranked->len, SHOWN_ADVICE + 1); i++) {
        g_autofree char *title = describe_advice(run->trace, ranked->pdata[i], false);
        g_string_append_printf(more, "%s %s", i > 1 ? ";" : "Also:", title ?: "");
    }
    if (ranked->len > SHOWN_ADVICE + 1)
        g_string_append_printf(more, "; and %u more", ranked->len - SHOWN_ADVICE - 1);
    if (more->len)
        g_string_append(more, ". `nspan analyze` has their texts.");
    cells[0] = line_cell(run, first ? g_strconcat("The profiler's advice. ", first, NULL) : NULL);
    cells[1] = line_cell(run, g_string_free(more, !more->len));
}

static void add_kernel(struct run *run, const struct kernel_group *group, struct table *const *all)
{
    struct trace *trace = run->trace;
    const struct profiled_launch *launch = profiled_launch(trace->profile, group->typical);
    struct kernel_verdict verdict = judge_kernel(trace, launch);
    g_autoptr(GArray) stalls = stall_shares(trace, launch);
    struct cell number = integer_cell((int64_t)group->typical),
                count = integer_cell((int64_t)group->count),
                bound = text_cell(bound_names[verdict.bound]),
                cells[4 + FIGURES + 11] = {string_cell(run, launch->name), number, count, bound},
                *next = cells + 4;
    for (enum figure figure = 0; figure < FIGURES; figure++)
        *next++ = figure_cell(run, launch, figure);
    *next++ = line_cell(run, list_limiters(occupancy_limiters(trace, launch)));
    *next++ = line_cell(run, describe_launches(trace, group));
    *next++ = line_cell(run, describe_bound(trace, launch, &verdict, stalls));
    *next++ = line_cell(run, describe_throughput(trace, launch));
    *next++ = line_cell(run, describe_roofline(trace, launch));
    *next++ = line_cell(run, describe_occupancy(trace, launch));
    *next++ = line_cell(run, describe_hits(trace, launch));
    *next++ = line_cell(run, describe_stalls(stalls));
    *next++ = line_cell(run, describe_source_lines(trace, group->typical));
    add_advice(run, launch, next);
    table_add(all[KERNELS], cells);
    TABLE_ADD(all[OVERVIEW], number, count, integer_cell(group->total), bound,
              cells[4 + FIGURE_COMPUTE], cells[4 + FIGURE_MEMORY], cells[0]);
    for (size_t i = 0; i < stalls->len; i++) {
        const struct stall_share *share = &g_array_index(stalls, struct stall_share, i);
        TABLE_ADD(all[STALLS], number, text_cell(share->reason), real_cell(share->percent),
                  text_cell(stall_meaning(share->reason)));
    }
}

void add_kernel_tables(struct run *run, const struct pm_selection *pm, size_t brief)
{
    g_autoptr(GArray) groups = group_kernels(pm);
    struct table *all[STALLS + 1];
    for (size_t i = 0; i < G_N_ELEMENTS(all); i++)
        all[i] = result_add_table(run->result, &tables[i]);
    for (size_t i = 0; i < groups->len; i++)
        add_kernel(run, &g_array_index(groups, struct kernel_group, i), all);
    if (run->query->limit)
        return;
    all[OVERVIEW]->spec.flags |= groups->len > 1 ? 0 : TABLE_MINOR;
    if (all[KERNELS]->has_rank)
        return;
    all[OVERVIEW]->spec.brief = OVERVIEW_ROWS;
    all[KERNELS]->spec.brief = brief;
    if (groups->len > brief)
        table_set_caption(
            all[OVERVIEW],
            "%s There are %u; `nspan kernel` with --result N or --limit 0 shows others.",
            tables[OVERVIEW].caption, groups->len);
}

static bool run_kernel(struct run *run, GError **error)
{
    local(pm_selection) pm = {0};
    if (!pm_begin_profile(run, &pm, error))
        return false;
    add_kernel_tables(run, &pm, SHOWN_KERNELS);
    return true;
}

const struct report kernel_reports[] = {
    {"kernel", "Nsight Compute: what bounds each kernel, its main figures and the best advice",
     declare_pm, run_kernel, tables, NULL, "result=LIST",
     .help = "Launches with the same name, grid and block are one kernel.",
     .has_several_tables = true},
    {0},
};
