/* What a capture lacks or gets wrong, as far as the capture itself shows. See docs/health.md. */
#pragma once

#include "analysis/health/defects.h"
#include "select/selection.h"

extern const char *const check_names[CHECKS];

/** The engine then also passes the defects on as notes. */
void need_health(struct needs *needs);

/** Of the window, for which it looks back a little. Kept with the selection. */
const struct health *health_of(struct selection *selection);

/**
 * When work that the capture lacks may have run, within the window. Either number may be NO_VALUE
 * for any. The caller owns it.
 */
struct intervals unknown_time(struct selection *selection, int64_t pid, int64_t gpu);

/** Whether such work of the process may have run during `time`. */
bool health_doubts(const struct health *health, int64_t pid, struct interval time);
