/*
 * Sets of GPU work, for the length of their union. Their times are on a clock that stands still
 * while the GPU is idle. That keeps every length, and lets consecutive work merge into one piece.
 */
#pragma once

#include "model/launches.h"
#include "select/selected.h"

struct busy_clock {
    struct trace *trace;
    struct keys axes;  /* one for each GPU, after one for all of them together */
    uint32_t *axis_at; /* by track */
};

/** For the work that passes the selection by that rule. */
struct busy_clock busy_clock_init(struct selection *selection, enum select_rule rule);
void busy_clock_deinit(struct busy_clock *clock);

struct clocked_work {
    uint32_t axis;
    struct interval on_own_gpu, on_any_gpu; /* the second is empty if there is only one GPU */
};

struct clocked_work clock_work(struct busy_clock *clock, struct work work);

/** Starts as all zeros. */
struct work_set {
    int64_t operations;
    struct axis_time *times;
};

void work_set_deinit(struct work_set *set);

/** Keeps its memory. */
void work_set_clear(struct work_set *set);

void work_set_add(struct work_set *set, const struct clocked_work *work);

/** `other` must hold other work. It is put in order on the way. */
void work_set_include(struct work_set *set, struct work_set *other);

struct work_lengths {
    int64_t on_any_gpu, summed_over_gpus;
};

struct work_lengths work_set_lengths(struct work_set *set);
