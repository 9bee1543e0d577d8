/* An open run: one capture, which stays loaded, or many, which are read as a command reads them. */
#pragma once

#include "api/options.h"
#include "engine/job.h"
#include "table/result.h"

struct nspan_trace {
    struct job *job;
    struct progress progress; /* the job's */
    struct flag_values options, selection;

    /* The job as it was opened. */
    GArray *failures; /* by file: a bool */
    size_t note_count;
};

/** Before a question: opens the capture again if the last one had to drop it. */
bool handle_prepare(struct nspan_trace *trace, GError **error);

/** After it: forgets what went wrong, and the job's notes about that. */
void handle_recover(struct nspan_trace *trace, bool was_cancelled);

/** Adds what the reader must know about the files. */
void handle_add_notes(const struct nspan_trace *trace, struct result *result);
