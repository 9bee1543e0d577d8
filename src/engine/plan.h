/* From what reports need to what a trace loads. */
#pragma once

#include "select/selection.h"

/** Adds what the selector's flags read on a report's behalf, and drops what they rule out. */
void plan_apply_flags(struct needs *needs, const struct selector *selector,
                      const struct trace *trace);

/**
 * Resolves the selection and loads the needs, to which the flags have been applied. Without a
 * window that takes one pass over the file. With a narrow one, one pass surveys the file, and the
 * rest read only the batches that matter. NSPAN_LOAD=whole in the environment never narrows.
 */
struct selection *plan_select(struct trace *trace, const struct selector *selector,
                              const struct needs *needs, GError **error);

/** Loads them whole, into a trace that has no partial kind. */
bool plan_load_whole(struct trace *trace, const struct needs *needs, GError **error);
