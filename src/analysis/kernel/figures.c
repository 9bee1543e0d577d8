#include "analysis/kernel/figures.h"

#include "base/units.h"

#include <math.h>
#include <string.h>

#define OF_PEAK ".avg.pct_of_peak_sustained_elapsed"

const struct figure_description figures[FIGURES] = {
    {"duration_ns", "Duration", "ns", {"gpu__time_duration.sum", "gpu__time_duration"}},
    {"compute_pct", "Compute throughput", "%", {"sm__throughput" OF_PEAK, "sm__sol_pct"}},
    {"memory_pct",
     "Memory throughput",
     "%",
     {"gpu__compute_memory_throughput" OF_PEAK, "gpu__compute_memory_sol_pct"}},
    {"l1_pct",
     "L1 throughput",
     "%",
     {"l1tex__throughput.avg.pct_of_peak_sustained_active", "l1tex__throughput" OF_PEAK,
      "tex__sol_pct"}},
    {"l2_pct", "L2 throughput", "%", {"lts__throughput" OF_PEAK, "ltc__sol_pct"}},
    {"dram_pct",
     "DRAM throughput",
     "%",
     {"gpu__dram_throughput" OF_PEAK, "dram__throughput" OF_PEAK, "fbpa__sol_pct"}},
    {"dram_bandwidth",
     "DRAM bandwidth",
     "byte/s",
     {"dram__bytes.sum.per_second", "dram__bytes_per_sec"}},
    {"occupancy_pct",
     "Achieved occupancy",
     "%",
     {"sm__warps_active.avg.pct_of_peak_sustained_active",
      "sm__active_warps_avg_per_active_cycle_pct"}},
    {"theoretical_occupancy_pct",
     "Theoretical occupancy",
     "%",
     {"sm__maximum_warps_per_active_cycle_pct"}},
    {"registers", "Registers per thread", "", {"launch__registers_per_thread"}},
    {"shared_bytes",
     "Shared memory per block",
     "byte",
     {"launch__shared_mem_per_block_allocated", "launch__shared_mem_per_block"}},
    {"waves", "Waves", "", {"launch__waves_per_multiprocessor"}},
    {"l1_hit_pct", "L1 hit rate", "%", {"l1tex__t_sector_hit_rate.pct", "tex__hitrate_pct"}},
    {"l2_hit_pct",
     "L2 hit rate",
     "%",
     {"lts__t_sector_hit_rate.pct", "lts__request_total_sectors_hitrate_pct"}},
};

double launch_metric_value(struct trace *trace, const struct profiled_launch *launch,
                           const char *metric)
{
    double value = scalar_number(launch_scalar(launch, strings_add(trace->strings, metric)));
    return isfinite(value) ? value : NAN;
}

double launch_figure(struct trace *trace, const struct profiled_launch *launch, enum figure figure)
{
    const char *const *metrics = figures[figure].metrics;
    double value = NAN;
    for (size_t i = 0; isnan(value) && i < G_N_ELEMENTS(figures->metrics) && metrics[i]; i++)
        value = launch_metric_value(trace, launch, metrics[i]);
    return value;
}

char *shown_unit(const char *metric)
{
    /* Where the name alone misleads. The first that matches decides. */
    static const char *const units[][2] = {
        {"*pct*", "%"},
        {"launch__registers_per_thread*", "register/thread"},
        {"launch__shared_mem_per_block*", "byte/block"},
        {"launch__*_cache_size", "byte"},
        {"launch__thread_count", "thread"},
        {"launch__sm_count", "SM"},
        {"derived__*", ""},
        {"*__frequency", "Hz"},
        {"*__warps_*.per_cycle_active", "warp"},
        {"*__warps_*.peak_sustained", "warp"},
        {"*__issue_active.avg.per_cycle_active", ""},
        {"*__average_warp*_per_inst_*.ratio", "cycle"},
        {"*__average_warps_issue_stalled_*.ratio", "cycle/inst"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(units); i++)
        if (g_pattern_match_simple(units[i][0], metric))
            return g_strdup(units[i][1]);
    return metric_unit(metric);
}

static struct label rounded(double value)
{
    double size = fabs(value), fraction = fabs(value - round(value));
    return with_separators(decimal_rounded(value, size >= 1000 || !(fraction > 0) ? 0
                                                  : size >= 10                    ? 1
                                                  : size >= 0.1                   ? 2
                                                                                  : 3));
}

char *shown_value(double value, const char *unit)
{
    if (g_str_equal(unit, "%"))
        return g_strconcat(decimal_rounded(value, 1).text, "%", NULL);
    if (g_str_equal(unit, "ns"))
        return g_strdup(readable_duration(value).text);
    if (g_str_has_prefix(unit, "byte"))
        return g_strconcat(readable_size(value).text, unit + strlen("byte"), NULL);
    if (g_str_equal(unit, "Hz") && value >= 1e6)
        return g_strconcat(rounded(value / (value >= 1e9 ? 1e9 : 1e6)).text,
                           value >= 1e9 ? " GHz" : " MHz", NULL);
    return g_strconcat(rounded(value).text, *unit ? " " : "", unit, NULL);
}
