/* The notes that every answer owes its reader. They depend on its own needs alone. */
#pragma once

#include "select/selection.h"
#include "table/result.h"

/** A clamped window, the file's warnings, and rows that were skipped or repaired. */
void note_reading(const struct selection *selection, const struct needs *needs,
                  struct result *result);

/** The flags that were given and whose aspect is not among `aspects`. `name` is the report's. */
void note_idle_flags(const struct selector *selector, unsigned aspects, const char *name,
                     struct result *result);

/** The worst defect of each sort. `rank` is NO_VALUE where the merging of files will name it. */
void note_health(struct selection *selection, int64_t rank, struct result *result);
