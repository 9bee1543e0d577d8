/* Limits on how much a measure may grow. */
#pragma once

#include "reports/diff/changes.h"
#include "reports/diff/judgement.h"

/** The rows of the "totals" table; ends with NULL. */
extern const char *const diff_measures[];

struct gate {
    char *measure; /* one of those, iteration, class:NAME, kernel:REGEX, metric:NAME or drop:NAME */
    GRegex *pattern;    /* of kernel:REGEX */
    const char *metric; /* the NAME of metric:NAME or drop:NAME; or NULL */
    bool limits_fall;   /* it is drop:NAME */
    double percent;
    bool is_bare; /* --gate PCT, which fails on growth even if the sides are not alike */

    /* Set by judge_gates(). */
    enum gate_outcome { GATE_PASSED, GATE_FAILED, GATE_NOT_JUDGED } outcome;
    char *text;    /* what grew by how much, or why that is unknown */
    char *warning; /* what speaks against its outcome; or NULL */
};

/** An empty array of struct gate. */
GArray *gates_create(void);

/** Adds that of `--gate text`. `bare_measure` is that of --gate-on, or NULL. */
bool add_gate(GArray *gates, const char *text, const char *bare_measure, GError **error);

/** Also adds the table "gates". */
void judge_gates(GArray *gates, const struct changes *changes, const struct judgement *judgement,
                 const struct selector *selector, struct result *result);
