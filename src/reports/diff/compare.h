/* The tables that compare two runs. */
#pragma once

#include "reports/diff/gates.h"

struct run_comparison {
    struct side *const *sides;
    struct side *const *explaining; /* the same, or their steady iterations for such a verdict */
    const struct judgement *judgement;
    const struct selector *selector;
    GArray *gates; /* of struct gate, which are judged */
    bool is_for_people, shows_classes;
    bool is_brief; /* only the leading rows, for one screen */
};

/** Fails if the runs have nothing in common to compare. */
bool check_comparable(struct side *const sides[SIDES], GError **error);

/** The finished tables, or NULL. */
struct result *compare_runs(const struct run_comparison *comparison, GError **error);
