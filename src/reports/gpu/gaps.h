/* When each GPU was idle, and what the launching thread did meanwhile. */
#pragma once

#include "analysis/gpu/gaps.h"
#include "reports/report.h"

/** Adds a table of the `most` longest idle gaps. Needs need_gaps(). */
void add_gaps(struct run *run, const struct table_spec *spec, int64_t shortest, size_t most);
extern const struct column gap_columns[];
