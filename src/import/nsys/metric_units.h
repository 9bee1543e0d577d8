/* The names and units of GPU and SoC metrics. An export has no column for a unit. */
#pragma once

#include "model/trace.h"

#include <math.h>

struct value_range {
    double least, most;
};

#define NO_VALUES ((struct value_range){INFINITY, -INFINITY})

static inline struct value_range value_range_widen(struct value_range a, struct value_range b)
{
    return (struct value_range){MIN(a.least, b.least), MAX(a.most, b.most)};
}

/** A counter without samples. `name` may be 0. */
struct counter *build_metric(struct trace *trace, enum counter_source source, int64_t type_id,
                             int64_t metric_id, uint32_t name);

bool is_clock_metric(const char *name);

/** Some releases export a clock's 32 bits as signed, so that one above 2.147 GHz is negative. */
static inline double unwrapped_clock(double value)
{
    return value < 0 && value >= INT32_MIN ? value + 0x1p32 : value;
}

/** Gives a counter its unit, unless that cannot be known. */
void settle_metric_unit(struct trace *trace, struct counter *counter, struct value_range values);
