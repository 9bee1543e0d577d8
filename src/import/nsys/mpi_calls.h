/* MPI calls, which a file holds as a row for each request or message, or else as NVTX ranges. */
#pragma once

#include "import/nsys/importer.h"

/**
 * Turns the rows that were just read into calls. They must be all the rows of the MPI tables: with
 * their spans the first time, and afterwards only `attributes`.
 */
void join_mpi_rows(struct trace *trace, uint64_t attributes);

/** Whether the NVTX domain "MPI" has ranges. Needs the tracks of the NVTX ranges. */
bool has_mpi_ranges(const struct trace *trace);

/** Makes an MPI call of each of those ranges. Needs all NVTX spans. */
void repeat_mpi_ranges(struct trace *trace);
