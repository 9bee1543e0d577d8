/* A collective waits for the last rank to arrive. */
#include "analysis/path/builder.h"

#include "analysis/gpu/collectives.h"

#include <stdlib.h>
#include <string.h>

/** By name: the ends of one participant's collectives, as a GArray of int64_t. */
static GHashTable *ends_by_name(struct trace *trace)
{
    GHashTable *ends =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_array_unref);
    g_autoptr(GArray) found = find_collectives(trace);
    for (size_t i = 0; i < found->len; i++) {
        const struct collective *own = &g_array_index(found, struct collective, i);
        char *name = (char *)trace_text(trace, own->name);
        GArray *list = g_hash_table_lookup(ends, name);
        if (!list)
            g_hash_table_insert(ends, name, list = g_array_new(FALSE, FALSE, sizeof(int64_t)));
        if (own->index == list->len)
            g_array_append_val(list, own->time.end);
    }
    return ends;
}

/** The median distance between ends, by the names of which both files have equally many. */
static bool find_offset(GHashTable *reference, GHashTable *own, int64_t *offset)
{
    g_autoptr(GArray) distances = g_array_new(FALSE, FALSE, sizeof(int64_t));
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, own);
    for (void *name, *value; g_hash_table_iter_next(&iterator, &name, &value);) {
        const GArray *ends = value, *twins = g_hash_table_lookup(reference, name);
        for (size_t i = 0; twins && twins->len == ends->len && i < ends->len; i++) {
            int64_t distance = g_array_index(twins, int64_t, i) - g_array_index(ends, int64_t, i);
            if (llabs(distance) < MAX_TIME / 2)
                g_array_append_val(distances, distance);
        }
    }
    if (distances->len)
        *offset = select_rank((int64_t *)distances->data, distances->len, distances->len / 2);
    return distances->len;
}

void align_by_collectives(struct graph *graph)
{
    if (graph->file_count == 1)
        return;
    g_autoptr(GHashTable) reference = ends_by_name(graph->files[0].selection->trace);
    for (struct graph_file *file = graph->files + 1; file < graph->files + graph->file_count;
         file++) {
        g_autoptr(GHashTable) own = ends_by_name(file->selection->trace);
        file->is_unmatched = !find_offset(reference, own, &file->offset);
        graph->gaps.unmatched_files += file->is_unmatched;
        if (file->is_unmatched)
            file->offset = intervals_hull(selection_window(graph->files[0].selection)).start -
                           intervals_hull(selection_window(file->selection)).start;
    }
}

static int compare_attendances(const void *first, const void *second, void *graph)
{
    const struct attendance *a = first, *b = second;
    return a->is_pairwise - b->is_pairwise ?: (a->is_pairwise || a->name == b->name ? 0 : strcmp(a->name, b->name))
               ?: compare_integers(time_of(graph, a->departure), time_of(graph, b->departure));
}

static bool share_a_clock(const struct graph *graph, const struct attendance *a,
                          const struct attendance *b)
{
    return a->file == b->file ||
           !(graph->files[a->file].is_unmatched || graph->files[b->file].is_unmatched);
}

/**
 * Whether it belongs to the collective that `first` was the first to leave. The kernels of one end
 * together. Clocks agree less well across files.
 */
static bool attends(const struct graph *graph, const struct attendance *first,
                    const struct attendance *next)
{
    int64_t left = time_of(graph, first->departure), arrived = time_of(graph, next->arrival);
    int64_t shortest = left - MAX(arrived, time_of(graph, first->arrival));
    bool is_same_file = first->file == next->file;
    return strcmp(first->name, next->name) == 0 && share_a_clock(graph, first, next) &&
           arrived <= left + (is_same_file ? 0 : WAKING_NS) &&
           (first->gpu == NO_VALUE ||
            time_of(graph, next->departure) - left <= MAX(MAX_LATENCY_NS, shortest));
}

/** A call waits for the last call of another rank that starts during it and ends with it. */
static void join_peers(struct graph *graph, const struct attendance *all, size_t count)
{
    enum { NEIGHBOURS = 32 };
    for (size_t i = 0; i < count; i++) {
        struct interval own = {time_of(graph, all[i].arrival), time_of(graph, all[i].departure)};
        uint32_t best = all[i].arrival;
        for (size_t other = i - MIN(i, NEIGHBOURS);
             interval_length(own) > WAKING_NS && other < MIN(i + NEIGHBOURS, count); other++) {
            const struct attendance *peer = &all[other];
            int64_t arrived = time_of(graph, peer->arrival);
            if ((peer->file != all[i].file || peer->pid != all[i].pid) &&
                share_a_clock(graph, peer, &all[i]) && arrived > time_of(graph, best) &&
                arrived < own.end &&
                llabs(time_of(graph, peer->departure) - own.end) <=
                    MAX(MAX_LATENCY_NS, (own.end - arrived) / 10))
                best = peer->arrival;
        }
        if (best != all[i].arrival)
            add_wait(graph, all[i].departure, best, true);
    }
}

void join_collectives(struct graph *graph, GArray *attendances)
{
    g_array_sort_with_data(attendances, compare_attendances, graph);
    const struct attendance *all = (const struct attendance *)attendances->data;
    size_t count = attendances->len;
    while (count && all[count - 1].is_pairwise)
        count--;
    if (count < attendances->len)
        join_peers(graph, all + count, attendances->len - count);
    local(keys)
        participants = {3, sizeof(size_t)}; /* to 1 + the first of their latest collective */
    size_t counts[2] = {0};                 /* of kernels' and of MPI's participants */
    for (size_t i = 0; i < count; i++) {
        uint32_t known = participants.count;
        counts[all[i].gpu == NO_VALUE] +=
            keys_add(&participants, KEY(all[i].file, all[i].pid, all[i].gpu)) == known;
    }
    for (size_t first = 0, end; first < count; first = end) {
        uint32_t everyone = NO_STEP;
        int64_t earliest = INT64_MAX;
        for (end = first; end < count; end++) {
            size_t *latest = keys_at(&participants, KEY(all[end].file, all[end].pid, all[end].gpu));
            if (end > first && (*latest == first + 1 || !attends(graph, &all[first], &all[end])))
                break;
            *latest = first + 1;
            everyone = join_steps(graph, everyone, all[end].arrival, false);
            earliest = MIN(earliest, time_of(graph, all[end].arrival));
        }
        if (!g_str_has_prefix(all[first].name, "MPI_Init") &&
            !g_str_equal(all[first].name, "MPI_Finalize"))
            graph->gaps.first_to_last =
                add_saturating(graph->gaps.first_to_last, time_of(graph, everyone) - earliest);
        /* Which ranks form a smaller group is a guess. */
        for (size_t i = first; i < end && end - first > 1; i++)
            add_wait(graph, all[i].departure, everyone,
                     end - first < counts[all[i].gpu == NO_VALUE]);
        graph->gaps.collectives += end - first;
        graph->gaps.lone_collectives += end - first == 1;
    }
}
