/* What to sample in place of a metric that cannot be. */
#pragma once

#include "cupti/catalogue.h"

/** Up to `most` whole names of single-pass metrics, the one most like `name` first. */
GPtrArray *nearest_single_pass(const struct metric_catalogue *catalogue, const char *name,
                               size_t most);
