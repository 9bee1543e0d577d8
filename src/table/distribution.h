/* Many values, and their statistics. Distributions of several files merge in bounded memory. */
#pragma once

#include "base/error.h"
#include "base/guard.h"

#include <stdint.h>

/**
 * A compacted distribution counts each distinct value. Beyond MAX_EXACT_VALUES of them it keeps
 * their leading 11 bits, which puts the median within 0.05%. Nothing else loses precision.
 */
enum { MAX_EXACT_VALUES = 4096 };

struct bin {
    int64_t value, count;
};

/** Starts as all zeros. */
struct distribution {
    int64_t *values;
    int64_t *times; /* by value: how often it counts; NULL while each counts once */
    size_t value_count, capacity;

    /* Valid after distribution_settle(). */
    int64_t count, total, least, most; /* the total saturates */
    double median, mean, squares;      /* squares: of the distances from the mean */
    bool is_rounded;

    struct bin *bins; /* ascending; they replace `values` */
    size_t bin_count;
};

void distribution_deinit(struct distribution *distribution);
void distribution_destroy(struct distribution *distribution);
void distribution_grow(struct distribution *distribution);

/** Not after it has been settled, nor after distribution_add_times(). */
static inline void distribution_add(struct distribution *distribution, int64_t value)
{
    if (distribution->value_count == distribution->capacity)
        distribution_grow(distribution);
    distribution->values[distribution->value_count++] = value;
}

/** As many calls of distribution_add(), in the room of one. */
void distribution_add_times(struct distribution *distribution, int64_t value, int64_t times);

void distribution_settle(struct distribution *distribution);

/** Settles it and trades its values for bins. */
void distribution_compact(struct distribution *distribution);

/** Exact if neither is settled; otherwise both are compacted first. */
void distribution_merge(struct distribution *into, struct distribution *from);

/** Of a sample: divides by count - 1. */
double distribution_deviation(const struct distribution *distribution);
