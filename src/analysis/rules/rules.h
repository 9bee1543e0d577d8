/* Rules that look for known ways to lose time. */
#pragma once

#include "analysis/rules/searches.h"

extern const struct rule_limits default_rule_limits;

struct rule {
    const char *name;
    const char *summary;
    uint64_t kinds; /* one of which must have been captured */
    void (*search)(struct search *search);
    char *(*evidence)(const struct finding *finding, const char *name);
    const char *advice;
    bool adds_names;      /* to the pool, so it cannot run beside other rules */
    bool is_costly;       /* it reads columns that nothing else does, so `summary` leaves it out */
    bool is_not_replayed; /* the path does not follow its API, so its whole duration is at stake */
};

/** Ends with a rule whose name is NULL. */
extern const struct rule rules[];

/** For one rule, or for all if it is NULL. */
void need_rules(struct needs *needs, const struct rule *rule, const struct rule_limits *limits);

/** Computes what the searches share. Those of rules on CUDA can then run at the same time. */
void rules_prepare(struct selection *selection);
