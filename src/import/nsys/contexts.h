/* The device of each CUDA context, for synchronisations: their rows say 0 whatever the device. */
#pragma once

#include "import/nsys/importer.h"

/**
 * Fills `devices`, of (pid, context) to an int64_t CUDA ordinal, which is NO_VALUE where the file
 * contradicts itself. Needs the tracks of the GPU's work.
 */
bool find_context_devices(struct importer *importer, struct keys *devices, GError **error);
