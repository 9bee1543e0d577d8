/* A bar on stderr, if that is a terminal, once reading has taken half a second. */
#pragma once

#include "base/input.h"

/** What the readers should update; NULL if no bar is shown. */
struct progress *progress_start(void);

/** Erases the bar for good. Call it before printing anything. */
void progress_stop(void);
