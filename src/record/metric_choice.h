#pragma once

#include "base/error.h"

/**
 * The whole names to sample on that chip, for the words of --gpu-metrics. They take one pass
 * together. NULL on error, which then suggests others.
 */
GPtrArray *choose_metrics(const char *chip, const GPtrArray *words, GError **error);
