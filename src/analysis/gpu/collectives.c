#include "analysis/gpu/collectives.h"

#include "analysis/gpu/classes.h"
#include "base/kernel_names.h"
#include "base/units.h"
#include "model/order.h"

#include <string.h>

bool mpi_holds_everyone(const char *call)
{
    static const char *const calls[] = {"MPI_Barrier",
                                        "MPI_Allreduce",
                                        "MPI_Allgather",
                                        "MPI_Allgatherv",
                                        "MPI_Alltoall",
                                        "MPI_Alltoallv",
                                        "MPI_Alltoallw",
                                        "MPI_Reduce_scatter",
                                        "MPI_Reduce_scatter_block",
                                        "MPI_Init",
                                        "MPI_Init_thread",
                                        "MPI_Finalize",
                                        NULL};
    return g_strv_contains(calls, call);
}

static void add_collective(GArray *found, struct keys *counts, struct collective collective)
{
    collective.index =
        (*(int64_t *)keys_at(counts, KEY(collective.pid, collective.gpu, collective.name)))++;
    g_array_append_val(found, collective);
}

/** The name that a kernel has as a collective; 0 if it is not that sort of exchange. */
static uint32_t collective_name(struct trace *trace, const char *name, enum exchange sort)
{
    if (kernel_exchange(name) != sort)
        return 0;
    /* NCCL's template arguments tell operations apart; those of the others are tuning. */
    g_autofree char *title =
        strstr(name, "nccl") ? g_strndup(name, strcspn(name, "(")) : kernel_identity(name);
    return strings_add(trace->strings, title);
}

static void add_kernels(struct trace *trace, enum exchange sort, GArray *found, struct keys *counts)
{
    const struct spans *kernels = trace_spans(trace, KIND_KERNEL);
    const uint32_t *order = order_by_start(trace, KIND_KERNEL);
    g_autofree bool *is_tested = g_new0(bool, strings_count(trace->strings));
    g_autofree uint32_t *titles = g_new0(uint32_t, strings_count(trace->strings));
    for (size_t i = 0; i < kernels->count; i++) {
        uint32_t row = row_at(order, i), name = kernels->name[row];
        if (!is_tested[name])
            titles[name] = collective_name(trace, trace_text(trace, name), sort);
        is_tested[name] = true;
        if (!titles[name])
            continue;
        const struct track *track = span_track(trace, kernels, row);
        add_collective(found, counts,
                       (struct collective){track->pid, track->gpu, titles[name], 0,
                                           span_interval(kernels, row)});
    }
}

static void add_calls(struct trace *trace, GArray *found, struct keys *counts)
{
    const struct spans *calls = trace_spans(trace, KIND_MPI);
    const uint32_t *order = order_by_start(trace, KIND_MPI);
    for (size_t i = 0; i < calls->count; i++) {
        uint32_t row = row_at(order, i);
        if (mpi_holds_everyone(trace_text(trace, calls->name[row])))
            add_collective(found, counts,
                           (struct collective){span_track(trace, calls, row)->pid, NO_VALUE,
                                               calls->name[row], 0, span_interval(calls, row)});
    }
}

void need_collectives(struct needs *needs)
{
    /* Whole, as each is known by its place among all of that name. */
    need_whole(needs, BIT(KIND_KERNEL) | BIT(KIND_MPI), 0);
}

GArray *find_collectives(struct trace *trace)
{
    GArray *found = g_array_new(FALSE, FALSE, sizeof(struct collective));
    local(keys) counts = {3, sizeof(int64_t)};
    add_kernels(trace, EXCHANGE_ALL, found, &counts);
    if (!found->len)
        add_kernels(trace, EXCHANGE_PAIRS, found, &counts);
    add_calls(trace, found, &counts);
    return found;
}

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
