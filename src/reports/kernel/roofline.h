/* Where a profiled launch lies under the GPU's roofs. */
#pragma once

#include "base/units.h"
#include "reports/pm/common.h"

/**
 * For a kernel's screen: its main precision under the roof that is nearest, or the arithmetic that
 * the roofline leaves out. NULL if it has no roofline, or nothing on it. Free it with g_free().
 */
char *describe_roofline(struct trace *trace, const struct profiled_launch *launch);

/** Three digits: "24.7 TFLOP/s", or "OP/s" for integers. Free it with g_free(). */
char *shown_operations(double per_second, const char *precision);

/** Three digits: "0.0313", "1,250". */
struct label shown_intensity(double per_byte);
