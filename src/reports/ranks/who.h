/* How the reports across ranks name a participant. */
#pragma once

#include "analysis/gpu/collectives.h"
#include "reports/report.h"

#define WHO(prefix)                                                           \
    {prefix "rank", COLUMN_ID, .flags = OPTIONAL}, {prefix "pid", COLUMN_ID}, \
    {                                                                         \
        prefix "gpu", COLUMN_ID, .flags = OPTIONAL                            \
    }

#define WHO_CELLS(who) integer_cell((who)->rank), integer_cell((who)->pid), integer_cell((who)->gpu)

/** Needs need_mpi_rank(). */
static inline int64_t rank_of(struct run *run, int64_t pid)
{
    return run->result->rank != NO_VALUE ? run->result->rank : find_mpi_rank(run->trace, pid);
}
