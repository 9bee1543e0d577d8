/* The points of the roofline charts that a result's sections define. */
#pragma once

#include "source/ncurep/result.h"

/** Operations or bytes per second. */
struct ncu_rate {
    uint32_t metric; /* the first that it adds up; an id in the pool */
    double value;    /* NaN if the result lacks a metric */
};

/** An achieved point, and the ceiling that has the same place in its chart. */
struct ncu_roofline_point {
    uint32_t label;
    struct ncu_rate work, traffic, peak_work, peak_traffic;
};

/** Of struct ncu_roofline_point, for the charts that are meant for that compute capability. */
GArray *ncu_roofline_points(const struct ncu_result *result, struct strings *strings,
                            uint64_t capability);
