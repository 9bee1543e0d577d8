/* Goes through one batch of a table of metric samples. */
#pragma once

#include "import/nsys/metric_units.h"
#include "source/source.h"

enum { SAMPLED_TYPE, SAMPLED_METRIC, SAMPLED_TIME, SAMPLED_VALUE, SAMPLED_COLUMNS };

struct sample_source {
    int slots[SAMPLED_COLUMNS]; /* of the scan, or -1 */
    struct keys clocks;         /* the (type, metric) of those that are frequencies */
    int64_t shift;
};

/** One counter's samples in one batch. */
struct sample_run {
    int64_t key[2];
    int32_t count;
    uint32_t follower; /* the run of the row after its latest, which is a good guess */
    bool is_clock, is_unordered, is_exact;
    int64_t first, last;
    double last_value, area; /* the area is from the first time to the last */
    struct value_range values;
    struct counter *counter;
    size_t place; /* among the counter's samples */
};

struct metric_batch {
    struct sample_run *runs;
    uint32_t count, without_time, without_value;
    bool is_needed;
};

/** `*refused` becomes a time that is beyond the limit, or else 0. */
struct metric_batch find_runs(const struct sample_source *source, struct batch *batch,
                              int64_t *refused);

/** Copies the exact runs to their places. False if the batch is not as it was. */
bool copy_runs(const struct sample_source *source, struct batch *batch,
               const struct metric_batch *known);
