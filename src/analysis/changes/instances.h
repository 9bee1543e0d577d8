/* The instances of each name, summed so that two runs can be compared like with like. */
#pragma once

#include "analysis/changes/contrast.h"
#include "analysis/iterations/loop.h"

/** Some iterations in a row. `first` is NULL if there are none. */
struct iteration_run {
    const struct iteration *first;
    size_t count;
};

static inline struct interval time_of_iterations(struct iteration_run run)
{
    return (struct interval){run.first->time.start, run.first[run.count - 1].time.end};
}

/** Receives sums under a range's title, or any other span's name. */
struct instance_sink {
    /** Once for each name. */
    void (*add_total)(struct instance_sink *sink, uint32_t name, int64_t count, int64_t total);

    /** In any order. Spans that the window cuts are in none of these. */
    void (*add_likes)(struct instance_sink *sink, uint32_t name, const struct likes *likes);
};

void need_instances(struct needs *needs);

/** Of the leniently selected spans. `folds` the names of ranges, whatever the flags say. */
void sum_instances(struct selection *selection, size_t kind, bool folds,
                   struct iteration_run steady, struct instance_sink *sink);
