/* A file without tables of MPI calls has them as NVTX ranges. See `repeats_ranges`. */
#pragma once

#include "model/trace.h"

/** Whether the NVTX spans on that track are MPI calls, if the file has no others. */
static inline bool is_mpi_range(const struct trace *trace, const struct track *track)
{
    return track->style != STYLE_MARK && g_str_equal(trace_text(trace, track->domain), "MPI");
}
