#include "analysis/gpu/collectives.h"

#include "base/units.h"

#include <string.h>

void need_mpi_time(struct needs *needs)
{
    need_spans(needs, BIT(KIND_MPI), 0);
}

bool find_mpi_time(struct trace *trace, int64_t pid, struct intervals *time)
{
    const struct spans *calls = trace_spans(trace, KIND_MPI);
    for (size_t row = 0; row < calls->count; row++)
        if (span_track(trace, calls, row)->pid == pid)
            intervals_add(time, span_interval(calls, row));
    intervals_finish(time);
    return calls->census.count;
}

void need_mpi_rank(struct needs *needs)
{
    need_records(needs, RECORDS_RANKS);
    need_records(needs, RECORDS_THREADS);
}

int64_t find_mpi_rank(struct trace *trace, int64_t pid)
{
    int64_t lowest = INT64_MAX, rank;
    const struct records *ranks = trace_records(trace, RECORDS_RANKS),
                         *threads = trace_records(trace, RECORDS_THREADS);
    for (size_t row = 0; row < ranks->count; row++)
        if ((pid == NO_VALUE || ranks->field[RANK_PID][row] == pid) &&
            ranks->field[RANK_NUMBER][row] >= 0)
            lowest = MIN(lowest, ranks->field[RANK_NUMBER][row]);
    /* Releases without a table of ranks name the main thread after its rank. */
    for (size_t row = 0; !ranks->count && row < threads->count; row++) {
        const char *name = trace_text(trace, threads->field[THREAD_NAME][row]);
        if ((pid == NO_VALUE || threads->field[THREAD_PID][row] == pid) &&
            g_str_has_prefix(name, "MPI Rank ") &&
            parse_integer(name + strlen("MPI Rank "), 0, INT32_MAX, &rank, NULL))
            lowest = MIN(lowest, rank);
    }
    return lowest == INT64_MAX ? NO_VALUE : lowest;
}
