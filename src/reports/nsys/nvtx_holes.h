#pragma once

#include "reports/report.h"

/** Says which of the selected work NVIDIA's rule keeps from its ranges. Needs need_origins(). */
void note_attribution_holes(struct run *run, uint64_t kinds, enum select_rule rule);
