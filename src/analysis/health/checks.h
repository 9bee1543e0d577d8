/* What the checks of a capture's health share. */
#pragma once

#include "analysis/health/defects.h"
#include "analysis/host/call_natures.h"
#include "base/intervals.h"
#include "model/launches.h"

struct checkup {
    struct health *health;
    struct trace *trace;
    struct interval window; /* its hull */
    struct interval range;  /* that and the look-back. More may be loaded, and must not count. */
    const struct spans *calls;
    const struct call_nature *natures;
};

static inline bool in_range(const struct checkup *checkup, const struct spans *spans, size_t row)
{
    return interval_touches(span_interval(spans, row), checkup->range);
}

/** Takes `text` over. */
void add_defect(struct checkup *checkup, struct defect defect);

/** The GPUs on which the process has work anywhere in the file, as int64_t. */
GArray *gpus_of_process(const struct trace *trace, int64_t pid);

/* drains.c */

/** (pid, context, stream) to the calls that wait for all work there. NO_VALUE stands for any. */
struct drains {
    struct keys lists;
    struct {
        int64_t pid, context, stream;
        int64_t from, until, answer; /* it holds for both ends */
    } last;
};

struct drains drains_init(const struct checkup *checkup);
void drains_deinit(struct drains *drains);

/** The end of the first call after `time` that waits for that track's work; or INT64_MAX. */
int64_t drained_at(struct drains *drains, const struct track *work, int64_t time);

/* losses.c, clocks.c */
void check_losses(struct checkup *checkup);
void check_clocks(struct checkup *checkup);
