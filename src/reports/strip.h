/* A small picture of how busy something was over the window. */
#pragma once

#include "base/intervals.h"

enum { STRIP_CELLS = 40 };

/** For COLUMN_STRIP: how full each slice of the window's extent is. `lanes` sets can fill it. */
void make_strip(char strip[STRIP_CELLS + 1], const struct intervals *window,
                const struct intervals *const *busy, size_t count, size_t lanes);
