/* The units of GPU and SoC metrics, for which an export has no column. */
#pragma once

#include "model/trace.h"

/** Gives a counter with all its samples its unit, unless that cannot be known. */
void settle_metric_unit(struct trace *trace, struct counter *counter);
