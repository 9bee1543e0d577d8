#pragma once

#include "report/report.h"

/** What `summary` shows for a Nsight Compute report. */
bool summarise_profile(struct run *run, GError **error);
