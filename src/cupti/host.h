/* CUPTI's host object, which knows a chip's PM metrics and how to schedule them. */
#pragma once

#include <glib.h>

/** NULL on failure. `availability` may be NULL. Close it with CUPTI_CLOSE_HOST. */
void *open_host(const char *chip, const void *availability);

/** Adds the metrics for good, and gives their configuration; NULL on failure. Free it. */
void *configure_host(void *host, const char *const *names, size_t count, size_t *size);
