/* What an .ncu-rep holds: its profiled launches, their sampled metrics and their scalars. */
#pragma once

#include "reports/pm/common.h"

/** What `summary` shows for profiled launches. */
bool summarise_profile(struct run *run, GError **error);
