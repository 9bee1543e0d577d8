/* Ties a caller's nspan_progress to the progress of the files that its call reads. */
#pragma once

#include "base/input.h"
#include "nspan.h"

/** `progress` and `second` may be NULL. */
void progress_attach(struct nspan_progress *progress, struct progress *first,
                     struct progress *second);

/** Returns whether the call was cancelled, and then gives that error. */
bool progress_detach(struct nspan_progress *progress, char **error);
