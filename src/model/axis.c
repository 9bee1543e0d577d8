/* Moves a trace that was built whole along its axis. */
#include "model/builder.h"

#include "base/intervals.h"

/** The sets that such a trace fills and that have a time, which is their first field. */
static const enum record_set timed_sets[] = {RECORDS_GPU_MEMORY, RECORDS_CPU_FAULTS,
                                             RECORDS_GPU_FAULTS};

static void move_times(int64_t *times, size_t count, int64_t ns)
{
    for (size_t row = 0; row < count; row++)
        times[row] += ns;
}

static void move_trace(struct trace *trace, int64_t ns)
{
    for (size_t kind = 0; kind < trace->kinds->len; kind++) {
        struct spans *spans = trace_kind(trace, kind);
        move_times(spans->start, spans->count, ns);
        move_times(spans->end, spans->count, ns);
        if (spans->count)
            spans->census.bounds =
                (struct interval){spans->census.bounds.start + ns, spans->census.bounds.end + ns};
    }
    for (size_t i = 0; i < G_N_ELEMENTS(timed_sets); i++)
        move_times(trace->records[timed_sets[i]].field[0], trace->records[timed_sets[i]].count, ns);
}

void trace_shift(struct trace *trace, int64_t shift_ns)
{
    trace->shift_ns = shift_ns;
    /* A loader shifts what it reads, and the axis of profiled launches is made up. */
    if (shift_ns && !trace->loader && !trace->profile)
        move_trace(trace, shift_ns);
}

struct interval build_bounds(const struct trace *trace)
{
    struct interval bounds = {INT64_MAX, INT64_MIN};
    for (size_t kind = 0; kind < trace->kinds->len; kind++)
        if (trace_kind(trace, kind)->count)
            bounds = interval_widen(bounds, trace_kind(trace, kind)->census.bounds);
    for (size_t i = 0; i < G_N_ELEMENTS(timed_sets); i++) {
        const struct records *records = &trace->records[timed_sets[i]];
        for (size_t row = 0; row < records->count; row++)
            bounds = interval_widen(
                bounds, (struct interval){records->field[0][row], records->field[0][row]});
    }
    return bounds;
}

bool build_origin(struct trace *trace, int64_t base_ns, GError **error)
{
    static const int64_t year_2001 = INT64_C(1000000000000000000);
    struct interval bounds = build_bounds(trace);
    if (bounds.start > bounds.end)
        return true;
    if (bounds.end - bounds.start > MAX_TIME / 8)
        return fail(error, ERROR_INPUT,
                    "is damaged: its events are decades apart, as if they were from two clocks");
    int64_t utc_ns = add_saturating(base_ns, bounds.start);
    if (utc_ns >= year_2001 && utc_ns < MAX_TIME)
        trace->session.utc_ns = utc_ns;
    move_trace(trace, -bounds.start);
    return true;
}
