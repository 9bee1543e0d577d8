/* Samples the PM counters of one GPU. The driver must have been initialised. */
#pragma once

#include "base/error.h"

#include <stdint.h>

struct pm_session;

/** CUPTI's name for the GPU's chip, which the caller frees. NULL on error. */
char *chip_of_ordinal(int ordinal, GError **error);

/** Starts sampling. The names must take one pass together, and outlive the session. */
struct pm_session *pm_session_create(int ordinal, const char *chip, const GPtrArray *names,
                                     int64_t interval_ns, GError **error);
void pm_session_destroy(struct pm_session *session);

/**
 * Appends the new samples: to `times` each one's start and end by cupti_clock_ns(), as int64_t, and
 * to `values` a double for each name. Fails if samples were lost.
 */
bool pm_session_read(struct pm_session *session, GArray *times, GArray *values, GError **error);
