/* Which chip is in which product. */
#pragma once

#include "model/trace.h"

/** "GA100" for "ga100", "A100" or "NVIDIA A100 80GB PCIe". An unknown name stays, in capitals. */
char *chip_of_name(const char *name);

/**
 * That of the first profiled launch, or of the first GPU that did a capture's work, for which it
 * needs their tracks. Sets `other` if such a GPU has another chip. NULL on error.
 */
char *chip_of_trace(struct trace *trace, char **other, GError **error);

/** Fails for the chips before Turing. */
bool check_chip_can_sample(const char *chip, GError **error);
