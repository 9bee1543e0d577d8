/* What --status says about a run, as JSON. */
#pragma once

#include "output/writer.h"

/** One report's status, error and notes, and the status of each table under its key in `writer`. */
json_t *report_status_json(const char *name, const struct result *result,
                           const struct writer *writer);

/** `reports` is an array of the above, and `notes` holds texts. */
json_t *run_status_json(json_t *reports, const GPtrArray *notes);
