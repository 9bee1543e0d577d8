/*
 * Reads a table of metric samples, which is often the largest of a capture, without holding it. A
 * first pass sums up each counter's run of samples in each batch. A later one reads only the
 * batches whose samples matter one by one.
 */
#pragma once

#include "base/intervals.h"
#include "import/nsys/importer.h"

/** NULL, without an error, if the file lacks the table. Needs import_strings(). */
struct metric_reader *metric_reader_create(struct importer *importer, enum counter_source source,
                                           GError **error);
void metric_reader_destroy(struct metric_reader *reader);

/** The first pass, for the caller to run with its others. */
struct scan *metric_reader_survey(struct metric_reader *reader);

/** After that: gives the trace the counters, with all their runs merged. */
bool metric_reader_add_counters(struct metric_reader *reader, GError **error);

/** Merges only the runs that touch no part of `exact`; none, if that is NULL. */
bool metric_reader_fill(struct metric_reader *reader, const struct intervals *exact,
                        GError **error);
