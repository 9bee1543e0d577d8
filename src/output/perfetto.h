/* Traces in the JSON Trace Event format, which Perfetto and chrome://tracing open. */
#pragma once

#include "select/selected.h"
#include "table/table.h"

#include <stdio.h>

struct perfetto;

struct perfetto *perfetto_create(FILE *file);
void perfetto_destroy(struct perfetto *perfetto);
DEFINE_GUARD(perfetto, perfetto_destroy)

/** For perfetto_add(). */
void need_perfetto(struct needs *needs);

/** Adds one file's selected spans, counters and launch arrows. `rank` may be NO_VALUE. */
void perfetto_add(struct perfetto *perfetto, struct selection *selection, int64_t rank);

/** Takes the rows of the "path_trace" report, after all files, and makes a track for each rank. */
struct sink *perfetto_path(struct perfetto *perfetto);

/** Ends the document. Write errors show in the file's error flag. */
void perfetto_finish(struct perfetto *perfetto);
