/* The databases that nvprof writes: a table for each sort of CUPTI's activity records. */
#pragma once

#include "model/trace.h"
#include "source/source.h"

/** `source` is from sqlite_source_open(). */
bool is_from_nvprof(const struct source *source);

/** Reads everything at once. */
bool nvprof_import(struct trace *trace, const struct source *source, GError **error);
