/* Each file of reports has one list, which ends with a NULL name. registry.c joins them. */
#pragma once

#include "reports/report.h"

extern const struct report info_reports[], active_reports[], summary_reports[], analyze_reports[],
    sum_reports[], cuda_trace_reports[], call_trace_reports[], nvtx_reports[], nvtx_tree_reports[],
    memory_reports[], queue_reports[], call_reports[], cpu_reports[], function_reports[],
    frame_reports[], device_reports[], metric_reports[], generic_reports[], rank_reports[],
    step_reports[], diff_reports[], pm_reports[], export_reports[];

struct rule;
struct rule_limits;

/** Adds a table of the `top` occurrences of a rule; for a NULL `rule`, of every rule's sums. */
struct table *add_findings(struct run *run, const struct table_spec *spec, const struct rule *rule,
                           const struct rule_limits *limits, size_t top);
extern const struct column finding_columns[];

/** Adds a table of the `most` longest idle gaps. */
void add_gaps(struct run *run, const struct table_spec *spec, int64_t shortest, size_t most);
extern const struct column gap_columns[];

enum { STRIP_CELLS = 40 };

/** For COLUMN_STRIP: how full each slice of the window's extent is. `lanes` sets can fill it. */
void make_strip(char strip[STRIP_CELLS + 1], const struct intervals *window,
                const struct intervals *const *busy, size_t count, size_t lanes);
