#include "analysis/path/graph.h"

#include "base/memory.h"

#include <string.h>

void graph_destroy(struct graph *graph)
{
    if (!graph)
        return;
    for (size_t i = 0; i < graph->file_count; i++)
        for (size_t kind = 0; kind < GPU_KINDS; kind++)
            g_free(graph->files[i].step_of_work[kind]);
    intervals_deinit(&graph->window);
    g_array_unref(graph->lanes);
    g_free(graph->files);
    g_free(graph->steps);
    g_free(graph->order);
    g_free(graph);
}

int64_t *graph_changes(const struct graph *graph)
{
    return memset(array_new(int64_t, graph->count), 0, graph->count * sizeof(int64_t));
}

int64_t graph_replay(const struct graph *graph, int64_t *times)
{
    for (size_t origin = 0; origin < graph->file_count; origin++)
        times[origin] = graph->steps[origin].time;
    for (size_t i = graph->file_count; i < graph->count; i++) {
        uint32_t at = graph->order[i];
        const struct step *step = &graph->steps[at];
        int64_t ready = MAX(times[step->before], times[step->other]);
        /* A call can return just before its copy ends, so its own time may be negative. */
        __int128_t own = (__int128_t)step->time - step_own_time(graph, step).start;
        __int128_t time = ready + MAX(own + times[at], MIN(own, 0));
        times[at] = (int64_t)CLAMP(time, MIN(times[step->before], step->time), MAX_TIME);
    }
    return graph->steps[graph->end].time - times[graph->end];
}
