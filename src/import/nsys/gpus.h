/* The machine's GPUs, and which of them a process's CUDA ordinals mean. */
#pragma once

#include "import/nsys/importer.h"

/** Does nothing the second time. */
bool import_gpus(struct importer *importer, GError **error);

/** The physical GPU behind a process's CUDA ordinal, or NO_VALUE. Needs the GPUs imported. */
int64_t gpu_of_ordinal(const struct trace *trace, int64_t pid, int64_t ordinal);
