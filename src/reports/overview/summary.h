/* The parts of `summary`. Each adds its tables, and says how much of them matters to people. */
#pragma once

#include "analysis/gpu/classes.h"
#include "reports/report.h"

enum { TOP_ROWS = 3 };

/* summary_tables.c */

enum summary_table {
    SUMMARY_OVERVIEW,
    SUMMARY_VERDICT,
    SUMMARY_GPUS,
    SUMMARY_UNUSED_GPUS,
    SUMMARY_METRICS,
    SUMMARY_THREADS,
    SUMMARY_BLOCKING,
    SUMMARY_KERNELS,
    SUMMARY_GPU_WORK,
    SUMMARY_CLASSES,
    SUMMARY_COPIES,
    SUMMARY_CALLS,
    SUMMARY_RANGES,
    SUMMARY_FOLDED_RANGES,
    SUMMARY_RANGE_WORK,
    SUMMARY_GAPS,
    SUMMARY_FINDINGS,
    SUMMARY_NEXT,
};

extern const struct table_spec summary_tables[];

/** Keeps `top` rows, or as many as --limit says; all if `top` is 0. */
struct table *summary_add_table(struct run *run, enum summary_table which, size_t top);

/** That percentage of the window, and at least 1 ns. */
int64_t summary_share(struct run *run, int percent);

/** How many rows have at least that value in the column. */
size_t summary_rows_from(const struct table *table, const char *column, int64_t least);

/** Unless --limit is given, people see the `rows` leading rows, but no more than `most`. */
void summary_show(const struct run *run, struct table *table, size_t rows, size_t most);

/* summary_gpus.c: each GPU's time, the GPUs without work, and their metrics */
void summarise_gpus(struct run *run);

/* summary_work.c: the top GPU work, its classes, and copies */
void summarise_work(struct run *run, const struct classes *classes, bool shows_all_classes);

/* summary_host.c */

/** Returns the longest time that one thread spent in allocation and in "other" calls. */
int64_t summarise_threads(struct run *run);
void summarise_blocking(struct run *run);
void summarise_calls(struct run *run, int64_t unexplained);

/* summary_ranges.c */

/** Returns whether --fold-names would shorten most lists of ranges. */
bool summarise_ranges(struct run *run);
void summarise_range_work(struct run *run);

/* summary_status.c: which tables are empty because the capture lacks their data */
void summarise_statuses(struct run *run);
