/*
 * Turns an export into a report, so that the decoder can be tested and timed on generated data.
 * It follows docs/formats.md and shares no field map with the decoder.
 */
#pragma once

#include <glib.h>
#include <sqlite3.h>
#include <stdbool.h>

struct report_options {
    const char *release;     /* default "2026.1.1.204" */
    size_t events_per_frame; /* default 7000, as in real reports */
    bool size_covers_header; /* the other way to count a compressed frame's size */
    const char *extra_batch; /* the bytes of one more batch, written last */
    size_t extra_batch_size;
    size_t extra_batch_repeats; /* further frames that hold it */
};

/** Tables and columns may be missing from `export`. Ids of samples and stacks are not kept. */
bool report_write(sqlite3 *export, const char *path, struct report_options options);
