/* Which chip is in which product. */
#pragma once

#include "model/trace.h"

/** "GA100" for "ga100", "A100" or "NVIDIA A100 80GB PCIe". An unknown name stays, in capitals. */
char *chip_of_name(const char *name);

/** That of the first profiled launch, or of the GPUs that did a capture's work, for which it needs
 * their tracks. Fails if those differ. */
char *chip_of_trace(struct trace *trace, GError **error);

/** Fails for the chips before Turing. */
bool check_chip_can_sample(const char *chip, GError **error);
