/* Finds the numbers in --gpu, --pid, --tid, --stream and --track that no span of any file has. */
#pragma once

#include "base/guard.h"
#include "model/trace.h"
#include "select/selector.h"
#include "table/result.h"

struct absences;

/** Until a file is seen, every number is absent. `selector` must outlive it. */
struct absences *absences_create(const struct selector *selector);
void absences_destroy(struct absences *absences);
DEFINE_GUARD(absences, absences_destroy)

/** Loads the tracks of further kinds only if those that are loaded leave a number absent. */
bool absences_see(struct absences *absences, struct trace *trace, GError **error);

/** Adds a few notes, each with some of the numbers that the files have instead. */
void note_absences(const struct absences *absences, struct result *result);
