/* What the reports that carry NVIDIA's names have in common. */
#pragma once

#include "reports/report.h"

/** The hidden column that holds a distribution. */
#define VALUES(name)                                       \
    {                                                      \
        name, COLUMN_REAL, NULL, FOLD_SUM, .flags = HIDDEN \
    }

/** Avg, Med, Min, Max and StdDev of the distribution `of`, each after `prefix`. */
#define SPREAD(prefix, type, of)                                                                  \
    {prefix "Avg", type, "Mean", FOLD_MEAN, of}, {prefix "Med", type, "Median", FOLD_MEDIAN, of}, \
        {prefix "Min", type, "Least", FOLD_LEAST, of},                                            \
        {prefix "Max", type, "Most", FOLD_MOST, of},                                              \
    {                                                                                             \
        prefix "StdDev", type, "Sample standard deviation", FOLD_DEVIATION, of                    \
    }

#define RANGE_STYLE                                 \
    {                                               \
        "Style", COLUMN_TEXT, "PushPop or StartEnd" \
    }
#define RANGE_THREAD     \
    {"PID", COLUMN_ID},  \
    {                    \
        "TID", COLUMN_ID \
    }
/** Start/end ranges need not nest, so each style is looked at by itself. */
static const enum range_style range_styles[] = {STYLE_PUSH_POP, STYLE_START_END};

#define KERNEL_ARGUMENTS "nvtx-name base mangled"

/** For work_names(). */
void need_work_names(struct needs *needs, const struct query *query);

/**
 * A kind's name column with the kernel arguments applied: `base`, `mangled` and `nvtx-name`. Valid
 * for the selected rows, and as long as the selection.
 */
const uint32_t *work_names(struct run *run, const struct selected *selected);

/** "   8    1    1", from the three attributes that start at `first`. */
struct label;
struct label dimensions(const struct spans *kernels, size_t row, enum attribute first);

const char *style_name(int64_t style);

/** Says so if graphs were traced whole, so that their kernels are missing. Needs their count. */
void note_whole_graphs(struct run *run);
