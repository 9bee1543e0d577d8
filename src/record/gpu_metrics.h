/* GPU metrics, which nspan samples itself, as the counters belong to the whole GPU. */
#pragma once

#include "record/outcome.h"
#include "record/spool_folder.h"

struct metric_sampler;

/**
 * Starts sampling every visible GPU, on a thread of its own. Fails if there is none, or if a
 * metric cannot be sampled. A GPU whose counters are not to be had gets a remark.
 */
struct metric_sampler *metric_sampler_create(struct outcome *outcome, const struct spool *spool,
                                             GError **error);

/** Writes the last samples, and stops. */
void metric_sampler_destroy(struct metric_sampler *sampler);
