/* One screen for each profiled kernel. */
#pragma once

#include "reports/pm/common.h"

/** The tables `kernels` and `stalls`. `brief` is how many kernels people see, unless --limit says.
 */
void add_kernel_tables(struct run *run, const struct pm_selection *pm, size_t brief);
