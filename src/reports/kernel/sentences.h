/* A profiled launch in words. Each result is freed with g_free(), and NULL if its metrics are
 * missing. */
#pragma once

#include "analysis/kernel/bound.h"
#include "analysis/kernel/groups.h"

char *describe_launches(struct trace *trace, const struct kernel_group *group);

/** Never NULL: it says what to collect. `stalls` is from stall_shares(). */
char *describe_bound(struct trace *trace, const struct profiled_launch *launch,
                     const struct kernel_verdict *verdict, const GArray *stalls);
char *describe_throughput(struct trace *trace, const struct profiled_launch *launch);
char *describe_occupancy(struct trace *trace, const struct profiled_launch *launch);
char *describe_hits(struct trace *trace, const struct profiled_launch *launch);
char *describe_stalls(const GArray *stalls);
char *describe_source_lines(struct trace *trace, size_t launch);

/** With `is_whole` all of the profiler's text, and otherwise only its title and estimate. */
char *describe_advice(const struct trace *trace, const struct advice *advice, bool is_whole);

/** A grid or block as "64x8"; empty if it is unknown. */
char *extent_text(const int64_t extent[3]);
