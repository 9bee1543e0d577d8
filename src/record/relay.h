/* Passes one of the program's output streams through, and keeps its start. */
#pragma once

#include "base/error.h"

enum { KEPT_OUTPUT_BYTES = 4 << 20 };

struct relay;

/**
 * Relays to the descriptor `target`, on a thread of its own. The program writes to `*inlet`, which
 * the caller closes: a terminal if the target is one, else a pipe. NULL if `target` is closed.
 */
struct relay *relay_create(int target, int *inlet);

/** Passes on what has been written so far, and stops. What comes later is left to `cat`. */
void relay_finish(struct relay *relay);

/** A copy of what was kept. */
GString *relay_text(struct relay *relay, bool *is_cut);

/** The errno of a write that failed without the program's knowledge; or 0. */
int relay_failure(const struct relay *relay);

void relay_destroy(struct relay *relay);
