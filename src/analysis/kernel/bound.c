#include "analysis/kernel/bound.h"

#include <math.h>
#include <string.h>

/** Below this share of the GPU's room for blocks, more blocks would hide latency. */
#define SMALL_GRID_WAVES 0.75

const char *const bound_names[BOUNDS] = {NULL, "compute", "dram",    "l2",
                                         "l1", "memory",  "latency", "grid"};
const char *const limiter_names[LIMITERS] = {"registers", "shared_mem", "warps", "blocks",
                                             "barriers"};

/** A throughput is that of its busiest part. NULL if the parts were not collected. */
static const char *busiest_part(struct trace *trace, const struct profiled_launch *launch,
                                enum figure figure)
{
    g_autofree char *name = g_strconcat("breakdown:", figures[figure].metrics[0], NULL);
    const struct scalar *list = launch_scalar(launch, strings_add(trace->strings, name));
    if (!list || list->type != SCALAR_TEXT)
        return NULL;
    g_auto(GStrv) parts = g_strsplit(trace_text(trace, list->text), ",", -1);
    const char *best = NULL;
    double most = -1;
    for (char **part = parts; *part; part++) {
        double value = launch_metric_value(trace, launch, *part);
        if (value > most) {
            best = trace_text(trace, strings_add(trace->strings, *part));
            most = value;
        }
    }
    return best;
}

static enum bound level_of_part(const char *part)
{
    static const struct {
        const char *start;
        enum bound level;
    } units[] = {{"dram", BOUND_DRAM}, {"gpu__dram", BOUND_DRAM}, {"fbpa", BOUND_DRAM},
                 {"mcc", BOUND_DRAM},  {"lts", BOUND_L2},         {"ltc", BOUND_L2},
                 {"lrc", BOUND_L2},    {"l1tex", BOUND_L1}};
    for (size_t i = 0; i < G_N_ELEMENTS(units); i++)
        if (g_str_has_prefix(part, units[i].start))
            return units[i].level;
    return BOUND_MEMORY;
}

static enum bound busiest_level(struct trace *trace, const struct profiled_launch *launch)
{
    const char *part = busiest_part(trace, launch, FIGURE_MEMORY);
    if (part)
        return level_of_part(part);
    /* L1's own figure counts only its active cycles, so it is the level that is left. */
    double memory = launch_figure(trace, launch, FIGURE_MEMORY),
           dram = launch_figure(trace, launch, FIGURE_DRAM),
           l2 = launch_figure(trace, launch, FIGURE_L2);
    return dram >= memory - 0.5                                      ? BOUND_DRAM
           : l2 >= memory - 0.5                                      ? BOUND_L2
           : launch_figure(trace, launch, FIGURE_L1) >= memory - 0.5 ? BOUND_L1
                                                                     : BOUND_MEMORY;
}

/** The multiprocessor's throughput includes the pipes that issue its memory instructions. */
static bool issues_memory_instructions(const char *part)
{
    return part && (strstr(part, "_lsu") || strstr(part, "_mio") || strstr(part, "_pipe_tex"));
}

/** Some tensor operations peak while their pipe is half idle, as FP32 sums do on a GeForce. */
static double tensor_work_pct(const struct trace *trace, const GArray *points)
{
    double most = 0;
    for (size_t i = 0; points && i < points->len; i++) {
        const struct roofline_point *point = &g_array_index(points, struct roofline_point, i);
        if (g_str_has_prefix(trace_text(trace, point->precision), "tensor"))
            most = MAX(most, 100 * point->operations / point->peak_operations);
    }
    return most;
}

struct kernel_verdict judge_kernel(struct trace *trace, const struct profiled_launch *launch)
{
    double compute = launch_figure(trace, launch, FIGURE_COMPUTE),
           memory = launch_figure(trace, launch, FIGURE_MEMORY),
           own = launch_metric_value(trace, launch, "launch__sm_count");
    struct kernel_verdict verdict = {
        BOUND_UNKNOWN, busiest_level(trace, launch), busiest_part(trace, launch, FIGURE_COMPUTE),
        launch->grid[0] == NO_VALUE ? NAN
                                    : (double)launch->grid[0] * (double)MAX(launch->grid[1], 1) *
                                          (double)MAX(launch->grid[2], 1),
        isnan(own) ? launch_metric_value(trace, launch, "device__attribute_multiprocessor_count")
                   : own};
    if (isnan(compute) || isnan(memory))
        return verdict;
    double tensor = tensor_work_pct(trace, launch->roofline.points);
    if (tensor > compute) {
        compute = tensor;
        verdict.compute_part = "tensor";
    }
    verdict.compute_pct = compute;
    verdict.may_hide_tensor_peak =
        !(launch->roofline.measured & BIT(ARITHMETIC_TENSOR)) &&
        strstr(trace_text(trace, launch->device), "GeForce") &&
        2 * launch_metric_value(
                trace, launch, "sm__pipe_tensor_cycles_active.avg.pct_of_peak_sustained_elapsed") >=
            BUSY_UNIT_PCT;
    if (MAX(compute, memory) < BUSY_UNIT_PCT)
        verdict.bound = launch_figure(trace, launch, FIGURE_WAVES) < SMALL_GRID_WAVES ||
                                verdict.blocks < SMALL_GRID_WAVES * verdict.multiprocessors
                            ? BOUND_GRID
                            : BOUND_LATENCY;
    else if (memory > compute)
        verdict.bound = verdict.memory_level;
    else
        verdict.bound = issues_memory_instructions(verdict.compute_part) ? BOUND_L1 : BOUND_COMPUTE;
    return verdict;
}

unsigned occupancy_limiters(struct trace *trace, const struct profiled_launch *launch)
{
    double blocks[LIMITERS], fewest = INFINITY;
    unsigned limiters = 0;
    for (enum limiter limiter = 0; limiter < LIMITERS; limiter++) {
        g_autofree char *name =
            g_strconcat("launch__occupancy_limit_", limiter_names[limiter], NULL);
        fewest = fmin(fewest, blocks[limiter] = launch_metric_value(trace, launch, name));
    }
    for (enum limiter limiter = 0; limiter < LIMITERS; limiter++)
        limiters |= blocks[limiter] <= fewest ? BIT(limiter) : 0;
    return launch_figure(trace, launch, FIGURE_POSSIBLE_OCCUPANCY) < 100 ? limiters : 0;
}
