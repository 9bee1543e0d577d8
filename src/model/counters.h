/* Counters: values sampled over time. */
#pragma once

#include "base/sort.h"

#include <stdbool.h>

enum counter_source { COUNTER_GPU, COUNTER_SOC, COUNTER_PM };

/**
 * Sample i holds from time[i] to time[i + 1], and the last one until `end`. Where no report needs
 * them apart, consecutive samples may be merged into their mean; see need_counters().
 */
struct counter {
    enum counter_source source;
    uint32_t name; /* a string */
    int64_t gpu;   /* NO_VALUE for the SoC's own */
    int64_t type_id, metric_id;
    size_t count;  /* at least 1 */
    int64_t *time; /* ascending */
    double *value;
    int64_t end;   /* NO_VALUE: until the end of the capture */
    uint32_t unit; /* a string; 0 if unknown */

    /* For COUNTER_PM. */
    int64_t launch;        /* the profiled launch that it belongs to */
    uint32_t label, group; /* strings: how the capture's own timeline shows it */
    bool is_extra;         /* that timeline has no row for it */

    size_t total;    /* the samples in the file */
    size_t capacity; /* for the builder */
};

void counter_destroy(struct counter *counter);

/** By time, and stable. */
void counter_sort(struct counter *counter);
