/* Traces in the JSON Trace Event format, which Perfetto and chrome://tracing open. */
#pragma once

#include "select/selection.h"

#include <stdio.h>

struct perfetto;

struct perfetto *perfetto_create(FILE *file);
void perfetto_destroy(struct perfetto *perfetto);
DEFINE_GUARD(perfetto, perfetto_destroy)

/** Loads all that perfetto_add() needs, so that a damaged file can be left out whole. */
bool perfetto_load(struct selection *selection, GError **error);

/** Adds one file's selected spans, counters and launch arrows. `rank` may be NO_VALUE. */
void perfetto_add(struct perfetto *perfetto, struct selection *selection, int64_t rank);

/** Ends the document. Write errors show in the file's error flag. */
void perfetto_finish(struct perfetto *perfetto);
