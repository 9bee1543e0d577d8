#include "reports/strip.h"

void make_strip(char strip[STRIP_CELLS + 1], const struct intervals *window,
                const struct intervals *const *busy, size_t count, size_t lanes)
{
    for (size_t cell = 0; cell < STRIP_CELLS; cell++) {
        struct interval slice = interval_part(intervals_hull(window), cell, STRIP_CELLS);
        slice.end = MAX(slice.end, slice.start + 1);
        double covered = 0;
        for (size_t i = 0; i < count; i++)
            covered += (double)intervals_covered_by_both(window, busy[i], slice);
        double eighths = 8 * covered / (double)lanes / (double)interval_length(slice);
        strip[cell] = (char)('0' + (covered ? CLAMP((int)(eighths + 0.5), 1, 8) : 0));
    }
    strip[STRIP_CELLS] = '\0';
}
