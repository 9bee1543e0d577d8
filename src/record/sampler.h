/* CPU samples and scheduling, from the kernel's perf events. */
#pragma once

#include "record/outcome.h"
#include "record/spool_folder.h"

struct sampler;

/**
 * Follows the outcome's process and all its descendants from its next exec. NULL if neither samples
 * nor scheduling are wanted, or if the kernel refuses, which a remark then explains.
 */
struct sampler *sampler_create(struct outcome *outcome);

/** Becomes readable when a buffer is filling up. */
int sampler_descriptor(const struct sampler *sampler);

/** Moves what the kernel has collected into the spool. */
void sampler_drain(struct sampler *sampler, struct spool *spool);

/** Drains once more, adds who was running as the recording started, and remarks on losses. */
void sampler_finish(struct sampler *sampler, struct spool *spool, struct outcome *outcome);

void sampler_destroy(struct sampler *sampler);
