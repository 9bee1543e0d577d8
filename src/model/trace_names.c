/* The names of threads, processes and streams. */
#include "model/trace.h"

static void destroy_index(void *index)
{
    keys_deinit(index);
    g_free(index);
}

/** `field` of the last record whose leading fields equal `key`, or `absent`. */
static int64_t look_up(struct trace *trace, enum record_set set, const int64_t *key, size_t width,
                       size_t field, int64_t absent)
{
    const struct records *records = trace_records(trace, set);
    const char *name = set == RECORDS_THREADS        ? "threads"
                       : set == RECORDS_RANKS        ? "ranks"
                       : set == RECORDS_STREAM_NAMES ? "stream names"
                                                     : "processes";
    struct keys *index = trace_derived(trace, name);
    if (!index) {
        index = trace_set_derived(trace, name, g_new0(struct keys, 1), destroy_index);
        *index = (struct keys){width, sizeof(size_t)};
        for (size_t row = 0; row < records->count; row++) {
            int64_t own[MAX_RECORD_FIELDS];
            for (size_t i = 0; i < width; i++)
                own[i] = records->field[i][row];
            *(size_t *)keys_at(index, own) = row;
        }
    }
    const size_t *row = keys_lookup(index, key);
    return row ? records->field[field][*row] : absent;
}

const char *trace_thread_name(struct trace *trace, int64_t pid, int64_t tid)
{
    return trace_text(trace, look_up(trace, RECORDS_THREADS, KEY(pid, tid), 2, THREAD_NAME, 0));
}

int64_t trace_thread_priority(struct trace *trace, int64_t pid, int64_t tid)
{
    return look_up(trace, RECORDS_THREADS, KEY(pid, tid), 2, THREAD_PRIORITY, NO_VALUE);
}

int64_t trace_mpi_rank(struct trace *trace, int64_t pid)
{
    return look_up(trace, RECORDS_RANKS, &pid, 1, RANK_NUMBER, NO_VALUE);
}

const char *trace_process_name(struct trace *trace, int64_t pid)
{
    return trace_text(trace, look_up(trace, RECORDS_PROCESSES, &pid, 1, PROCESS_NAME, 0));
}

uint32_t trace_stream_name(struct trace *trace, const struct track *track)
{
    return look_up(trace, RECORDS_STREAM_NAMES, KEY(track->pid, track->context, track->stream), 3,
                   STREAM_NAME, 0);
}
