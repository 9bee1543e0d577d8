/* Statistics of counters over time. */
#pragma once

#include "select/selected.h"

/** Samples with the time that each counted for. Starts as all zeros. */
struct weighted_samples {
    GArray *items;
    int64_t *small_weights; /* by value, for the small whole numbers that most metrics have */
    int64_t count;
    double sum; /* of the values themselves */
};

void weighted_samples_deinit(struct weighted_samples *samples);

/** When sample `index` holds. `last_end` comes from counter_end(). */
struct interval sample_interval(const struct counter *counter, size_t index, int64_t last_end);

/** Needs the trace's extent. */
int64_t counter_end(struct trace *trace, const struct counter *counter);

/** Whether the flags pass the counter. */
bool selection_has_counter(const struct selection *selection, const struct counter *counter);

/** Whether the window takes a sample, as selected_take() and selected_shown() say of a span. */
bool counter_take(const struct selection *selection, const struct counter *counter, size_t index,
                  struct interval *shown, int64_t *duration);

/** Adds the samples that the window takes; all of them if `window` is NULL. */
void weighted_samples_add(struct weighted_samples *samples, const struct counter *counter,
                          int64_t last_end, const struct intervals *window, enum edges edges);

enum { PERCENTILES = 4 };
extern const int percentile_ranks[PERCENTILES];

/** The mean and the percentiles weigh each sample by its time. All but `count` are NaN for none. */
struct series_statistics {
    int64_t count, duration;
    double sum, mean, least, most;
    double percentile[PERCENTILES];
};

struct series_statistics weighted_statistics(struct weighted_samples *samples);
