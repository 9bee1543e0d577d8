/* The spans of one kind that a selection passes. */
#pragma once

#include "select/selection.h"

struct selected {
    const struct spans *spans;
    const uint32_t *name;           /* the spans' names, folded if that was asked for */
    size_t count;                   /* of rows worth testing: 0 if the kind is not chosen */
    const struct intervals *window; /* NULL if none was given */
    struct interval hull;
    enum edges edges;
    uint8_t *tracks, *names, *rows; /* what passes; NULL for all */
};

/**
 * Needs need_selected(). Lasts as long as the selection. An MPI call that is also an NVTX range
 * passes only once: as the range, unless the flags leave that out.
 */
const struct selected *select_spans(struct selection *selection, size_t kind,
                                    enum select_rule rule);

/** For a report on MPI calls alone: strictly, and whether or not they are also ranges. */
const struct selected *select_mpi_calls(struct selection *selection);

/** Whether the span counts, and for how long. */
static inline bool selected_take(const struct selected *selected, size_t row, int64_t *duration)
{
    const struct spans *spans = selected->spans;
    struct interval span = span_interval(spans, row);
    if (selected->window && (span.end < selected->hull.start || span.start > selected->hull.end))
        return false;
    if ((selected->tracks && !selected->tracks[spans->track[row]]) ||
        (selected->names && !selected->names[spans->name[row]]) ||
        (selected->rows && !selected->rows[row]))
        return false;
    *duration = span.end - span.start;
    return !selected->window || window_take(selected->window, selected->edges, span, duration);
}

static inline bool selected_has(const struct selected *selected, size_t row)
{
    int64_t duration;
    return selected->count && selected_take(selected, row, &duration);
}

/** A span that counts, as trace reports show it: cut to the window's outer edges when clipping. */
struct interval selected_shown(const struct selected *selected, size_t row);
