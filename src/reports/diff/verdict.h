/* A comparison in words. */
#pragma once

#include "base/units.h"
#include "reports/diff/changes.h"
#include "reports/diff/judgement.h"

/**
 * Adds the table "verdict", and a warning if the sides hold different numbers of iterations.
 * `explaining` must be by the judgement's measure.
 */
void add_diff_verdict(struct result *result, struct side *const sides[SIDES],
                      const struct judgement *judgement, const struct changes *explaining);

/** "+1.8% to +25.8%" */
struct label describe_interval(struct estimate estimate);

/** "14.2% slower". Free it with g_free(). */
char *describe_growth(const struct growth *growth);
