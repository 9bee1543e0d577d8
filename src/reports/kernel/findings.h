/* What `analyze` has to say of profiled launches: the advice that the file stores. */
#pragma once

#include "reports/report.h"

/** Fills the table of the running report, which has the columns of a finding. */
bool add_profilers_findings(struct run *run, size_t top, GError **error);
