/* Findings with their time at stake, which is the gain of a replay with the fix. */
#pragma once

#include "analysis/rules/rules.h"

struct stake {
    const struct rule *rule;
    struct finding finding;
    int64_t gain; /* NO_VALUE if there were too many findings to replay them all */
};

/**
 * At least the `top` struct stakes with the largest gains, in no order. For one rule they are its
 * occurrences. If `only` is NULL they are sums by rule and name, less those that gain next to
 * nothing.
 */
GArray *find_stakes(struct selection *selection, const struct rule *only,
                    const struct rule_limits *limits, size_t top);
