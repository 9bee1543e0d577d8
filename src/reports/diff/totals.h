/*
 * The "totals" report measures one side of a comparison, which side.h reads. With `steady` it
 * measures one mean iteration. `like` and `operations` are a struct loop_hint, and `fold` folds the
 * names of ranges.
 */
#pragma once

#include "reports/report.h"

/**
 * In the "kinds" column, each captured section has a bit. In "names" and "likes", `kind` is its
 * number. The result has a status under its name.
 */
struct diff_section {
    const char *name, *title;
    uint64_t kinds;
};

enum { SECTION_KERNELS, SECTION_CALLS, SECTION_RANGES, DIFF_SECTIONS };
extern const struct diff_section diff_sections[DIFF_SECTIONS];
