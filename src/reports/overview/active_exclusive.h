/* Shares out the time of overlapping spans: each moment goes to the span that started first. */
#pragma once

#include "select/selected.h"

/** Is given the part of a span that no earlier one covers, in order of time. It is never empty. */
typedef void take_part(void *context, const struct selected *selected, uint32_t row,
                       struct interval part);

/**
 * Goes through the strictly selected spans of the first `kinds` kinds. Of spans that start together
 * the longer counts as first. The parts are not cut to the window.
 */
void share_out_time(struct selection *selection, size_t kinds, take_part *take, void *context);
