#include "import/call_finder.h"

#include <string.h>

enum { MOST_CALLS_MEANWHILE = 64 };

void call_finder_deinit(struct call_finder *finder)
{
    g_free(finder->by_start);
}

struct track thread_of_overhead(struct call_finder *finder, const char *name, struct interval time,
                                struct track otherwise)
{
    const struct spans *calls = trace_kind(finder->trace, KIND_API);
    /* Buffers are flushed by a thread of CUPTI's own. */
    if (strstr(name, "Flush") || !calls->count)
        return otherwise;
    finder->by_start = finder->by_start ?: sorted_rows(calls->count, calls->start, NULL);
    size_t low = 0;
    for (size_t high = calls->count; low < high;) {
        size_t middle = (low + high) / 2;
        if (calls->start[finder->by_start[middle]] <= time.start)
            low = middle + 1;
        else
            high = middle;
    }
    const struct track *found = NULL;
    for (size_t back = 1; back <= MIN(low, MOST_CALLS_MEANWHILE); back++) {
        uint32_t row = finder->by_start[low - back];
        if (calls->end[row] < time.end)
            continue;
        if (found && found != span_track(finder->trace, calls, row))
            return otherwise;
        found = span_track(finder->trace, calls, row);
    }
    return found ? *found : otherwise;
}
