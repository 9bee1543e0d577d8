/* The rules' findings, ranked by the time at stake. */
#pragma once

#include "analysis/rules/rules.h"
#include "reports/report.h"

/**
 * Adds a table of the `top` occurrences of a rule; for a NULL `only`, of every rule's sums. Needs
 * need_rules().
 */
struct table *add_findings(struct run *run, const struct table_spec *spec, const struct rule *only,
                           const struct rule_limits *limits, size_t top);
extern const struct column finding_columns[];
