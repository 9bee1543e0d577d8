/* The note for an answer that shows GPU numbers of which the capture cannot be sure. */
#pragma once

#include "select/selection.h"
#include "table/result.h"

/** Call it once `result` has its tables. */
void note_doubtful_gpus(const struct selection *selection, const struct needs *needs,
                        struct result *result);
