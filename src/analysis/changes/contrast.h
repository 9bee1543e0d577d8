/* Whether something takes longer in one run than in another. docs/diff.md gives the method. */
#pragma once

#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { BEFORE, AFTER, SIDES };

/** Neighbours are correlated, so the test compares tenths of the runs and not instances. */
enum { BATCHES = 10 };

/** The nth instance of a name and shape in a steady iteration has place n. */
enum { PLACE_FIRST = -3, PLACE_BEFORE_LOOP, PLACE_AFTER_LOOP };

/** The instances in one batch of a run that are alike. */
struct likes {
    int64_t shape; /* stands for a copy's size or a kernel's geometry */
    int64_t place;
    size_t batch;
    double count, total, longest;
};

static inline size_t batch_of(size_t index, size_t count)
{
    return index * BATCHES / count;
}

/** A change in the mean duration, in percent of before. */
struct estimate {
    double percent;   /* NaN if nothing can be compared */
    double low, high; /* its 95% interval: NaN if it rests on one batch; `high` may be infinite */
    double margin;    /* the largest change that noise would explain; NaN likewise */
    size_t batches;
};

#define NO_ESTIMATE ((struct estimate){NAN, NAN, NAN, NAN})

/** Whether the interval leaves out 0, and the change is too large for the timer's steps. */
bool is_beyond_noise(struct estimate estimate);

/** Of instances that are all alike, as iterations are. */
struct estimate estimate_alike(const struct likes *const likes[SIDES], const size_t counts[SIDES]);

struct contrast {
    struct estimate alike; /* of instances that are alike; without the first, if that differs */
    bool first_differs;    /* by far more than any other instance takes */
    bool mix_differs;      /* the mean moved because the instances have other shapes or places */
};

/** Compares all instances of one name. */
struct contrast contrast_of(const struct likes *const likes[SIDES], const size_t counts[SIDES]);
