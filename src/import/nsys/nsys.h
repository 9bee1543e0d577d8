/* Nsight Systems captures: SQLite exports, and .nsys-rep or .qdrep files. */
#pragma once

#include "import/nsys/importer.h"

/* Each gives the trace a loader, which owns `input` even if this fails. */

/** It owns `source` too, which is from sqlite_source_open(). */
bool nsys_open_export(struct trace *trace, struct input *input, struct source *source,
                      GError **error);
bool nsys_open_rep(struct trace *trace, struct input *input, GError **error);

/** NULL if the trace is of another format. */
struct importer *nsys_importer_of(const struct trace *trace);
