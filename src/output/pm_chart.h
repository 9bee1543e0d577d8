/* Draws the tables of the report pm_chart, as text or as SVG. */
#pragma once

#include "base/sort.h"
#include "base/units.h"
#include "table/result.h"

/** Lines of at most `width` columns, unless that is very few. */
void draw_pm_text(GString *out, const struct result *result, size_t width, bool has_colour,
                  bool has_notes);

/** A standalone document without scripts. */
void draw_pm_svg(GString *out, const struct result *result);

/* For those two. Texts are never NULL, and last as long as the result. */

struct chart {
    const char *metric, *label, *unit, *group;
    double mean, least, most;
    struct interval run; /* of the kernel, in the replay that sampled it */
    const struct table *samples;
    size_t first, count; /* its rows there */
};

/** The charts of one result, which share a time axis. */
struct chart_stack {
    char *title, *subtitle;
    const char *axis_title;
    struct interval axis; /* never empty */
    GArray *charts;       /* of struct chart */
};

/** Of struct chart_stack. */
GArray *chart_stacks(const struct result *result);

/** What a pixel or character column shows. Both are NaN if no sample touches it. */
struct chart_column {
    double mean, most;
};

/** Cuts the axis into `count` equal columns. */
struct chart_column *chart_columns(const struct chart *chart, struct interval axis, size_t count);

/** How high a value reaches, from 0 to 1, on a scale from 0 to the chart's greatest. */
double chart_height(const struct chart *chart, double value);

/** Where a time lies, from 0 to 1. */
double axis_position(struct interval axis, int64_t time);

/** At most `most` round times on the axis, as int64_t. */
GArray *axis_ticks(struct interval axis, size_t most);

/** Exact and short: "0", "500ns", "-2.5us". */
struct label tick_label(int64_t time);

/** Three digits: "0.591", "17.6k". */
struct label value_label(double value);
