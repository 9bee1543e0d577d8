/* Nsight Systems captures: SQLite exports, and .nsys-rep or .qdrep files. */
#pragma once

#include "import/nsys/importer.h"

/* Each gives the trace a loader, which owns `input` even if this fails. */

/** With NSPAN_READER=libsqlite3, it is read without the page scanner. */
bool nsys_open_export(struct trace *trace, struct input *input, GError **error);
bool nsys_open_rep(struct trace *trace, struct input *input, GError **error);

/** NULL if the trace is of another format. */
struct importer *nsys_importer_of(const struct trace *trace);
