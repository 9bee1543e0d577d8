/* Call stacks, which the export stores one frame to a row. */
#pragma once

#include "import/nsys/importer.h"

/** Does nothing the second time. */
bool import_stacks(struct importer *importer, enum stack_set set, GError **error);

/** Gives the loaded CUDA calls the stacks that separate rows carry for them. */
bool import_call_stacks(struct importer *importer, GError **error);
