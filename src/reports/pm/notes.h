/* Why a capture has no PM samples, and how far those that it has can be trusted. */
#pragma once

#include "reports/pm/common.h"

/** Fails with ERROR_NOT_CAPTURED, saying why, unless a chosen result has a chosen sampled metric.
 */
bool pm_require_samples(struct run *run, const struct pm_selection *pm, GError **error);

/** Notes what limits the trust in the chosen samples. */
void pm_note_caveats(struct run *run, const struct pm_selection *pm);
