/* The charts of `export --to html`. Each has a row for each GPU or thread, and a legend. */
#pragma once

#include "table/table.h"

/** Further rows are folded away, except those of a rank that `findings` calls a straggler. */
enum { CHART_ROWS_SHOWN = 16 };

/** A bar for each row, of its percentages. */
void append_bars(GString *out, const struct table *table, const struct table *findings);

/** From the table of "busy_series". Ranks share an axis only if they are aligned. */
void append_series(GString *out, const struct table *series, const struct table *findings,
                   bool is_aligned);

extern const char chart_style[];
