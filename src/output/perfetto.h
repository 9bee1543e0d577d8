/* Traces in the JSON Trace Event format, which Perfetto and chrome://tracing open. */
#pragma once

#include "select/selected.h"
#include "table/result.h"

#include <stdio.h>

struct perfetto;

/** With `has_all_counters`, --kind, --track and --name do not apply to counters. */
struct perfetto *perfetto_create(FILE *file, bool has_all_counters);
void perfetto_destroy(struct perfetto *perfetto);
DEFINE_GUARD(perfetto, perfetto_destroy)

/** For perfetto_survey() and perfetto_add(). */
void need_perfetto(const struct perfetto *perfetto, struct needs *needs);

/**
 * Perfetto drops events before 0, so all times get one shift, which every file must have a say in
 * before anything is added.
 */
void perfetto_survey(struct perfetto *perfetto, struct selection *selection);

/** Adds one file's selected spans, counters and launch arrows. `rank` may be NO_VALUE. */
void perfetto_add(struct perfetto *perfetto, struct selection *selection, int64_t rank);

/** Takes the rows of the "path_trace" report, after all files, and makes a track for each rank. */
struct sink *perfetto_path(struct perfetto *perfetto);

/** Ends the document, and notes any shift. Write errors show in the file's error flag. */
void perfetto_finish(struct perfetto *perfetto, struct result *notes);
