/* One side of a comparison: the "totals" report, and how to read its finished tables. */
#pragma once

#include "reports/report.h"

/* The columns of the finished "names". */
enum { KIND, NAME, COUNT, TOTAL, DEVIATION, NAME_COLUMNS };

/**
 * In the "kinds" column, each captured section has a bit. In "names", `kind` is its number. The
 * result has a status under its name.
 */
struct diff_section {
    const char *name, *title;
    uint64_t kinds;
};

enum { DIFF_SECTIONS = 3 };
extern const struct diff_section diff_sections[DIFF_SECTIONS];
