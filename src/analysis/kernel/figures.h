/* The figures of a profiled launch that its author looks at first. */
#pragma once

#include "model/trace.h"

enum figure {
    FIGURE_DURATION,
    FIGURE_COMPUTE,
    FIGURE_MEMORY,
    FIGURE_L1,
    FIGURE_L2,
    FIGURE_DRAM,
    FIGURE_DRAM_RATE,
    FIGURE_OCCUPANCY,
    FIGURE_POSSIBLE_OCCUPANCY,
    FIGURE_REGISTERS,
    FIGURE_SHARED_MEMORY,
    FIGURE_WAVES,
    FIGURE_L1_HITS,
    FIGURE_L2_HITS,
    FIGURES,
};

struct figure_description {
    const char *key; /* as a column is called */
    const char *label, *unit;
    const char *metrics[3]; /* the first that the launch has; releases differ */
};

extern const struct figure_description figures[FIGURES];

/** NaN if the launch lacks it. */
double launch_metric_value(struct trace *trace, const struct profiled_launch *launch,
                           const char *metric);
double launch_figure(struct trace *trace, const struct profiled_launch *launch, enum figure figure);

/** The unit of a metric as a section shows it: "register/thread", "ns", or "". Free it with
 * g_free(). */
char *shown_unit(const char *metric);

/** Rounded and scaled: "1.39 ms", "43.3%", "9.11 GB/s", "3,208,908 cycle". Free it with g_free().
 */
char *shown_value(double value, const char *unit);
