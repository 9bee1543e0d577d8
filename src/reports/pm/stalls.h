/* What the reports on PC samples share. */
#pragma once

#include "reports/pm/common.h"

/** Fails with ERROR_NOT_CAPTURED unless one of the chosen launches has PC samples. */
bool require_stalls(const struct pm_selection *pm, GError **error);

void note_dropped_stalls(const struct profiled_launch *launch, struct result *result);
