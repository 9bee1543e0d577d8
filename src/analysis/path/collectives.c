/* A collective waits for the last rank to arrive, and a message for its peer. */
#include "analysis/path/builder.h"

#include "analysis/gpu/collectives.h"
#include "analysis/ranks/roster.h"

static uint32_t add_member(struct roster *roster, const struct graph *graph, uint32_t file,
                           const struct sighting *sighting)
{
    uint32_t known = keys_find(&roster->members, KEY(file, sighting->pid, sighting->gpu));
    if (known != NO_KEY)
        return known;
    int64_t rank = find_mpi_rank(graph->files[file].selection->trace, sighting->pid);
    return roster_add_member(roster,
                             (struct member){file, sighting->pid, sighting->gpu, rank, rank, file});
}

static struct roster *match_files(const struct graph *graph)
{
    struct roster *roster = roster_create();
    for (uint32_t file = 0; file < graph->file_count; file++) {
        struct trace *trace = graph->files[file].selection->trace;
        g_autoptr(GArray) found = find_sightings(trace);
        roster_add_clock(roster, wall_clock_of(trace),
                         trace_text(trace, trace_session(trace)->host));
        for (size_t i = 0; i < found->len; i++) {
            const struct sighting *sighting = &g_array_index(found, struct sighting, i);
            roster_add_part(roster, add_member(roster, graph, file, sighting), sighting);
        }
    }
    roster_index(roster);
    link_clocks(roster);
    match_parts(roster, false);
    return roster;
}

static int64_t window_start(const struct graph_file *file)
{
    return intervals_hull(selection_window(file->selection)).start;
}

void align_by_collectives(struct graph *graph)
{
    if (graph->file_count == 1)
        return;
    owned(roster) roster = match_files(graph);
    g_autofree int64_t *offsets = constant_offsets(roster);
    for (uint32_t i = 0; i < graph->file_count; i++) {
        struct graph_file *file = &graph->files[i];
        file->clock = *roster_clock(roster, i);
        file->clock.offset -= offsets[i];
        file->offset =
            offsets[i] + window_start(graph->files) - window_start(&graph->files[file->clock.axis]);
        file->clock.pivot += file->offset;
        graph->gaps.unmatched_files += file->clock.axis != 0;
    }
}

/** Its parts are the attendances, in their order, with the times of the graph. */
static struct roster *match_attendances(const struct graph *graph, const struct attendance *all,
                                        size_t count)
{
    struct roster *roster = roster_create();
    g_autofree struct spotter *spotters = g_new0(struct spotter, graph->file_count);
    for (size_t i = 0; i < graph->file_count; i++) {
        g_array_append_val(roster->clocks, graph->files[i].clock);
        spotters[i].trace = graph->files[i].selection->trace;
    }
    for (const struct attendance *own = all; own < all + count; own++) {
        struct sighting sighting;
        spot(&spotters[own->file], own->kind, own->row, &sighting);
        sighting.time =
            (struct interval){time_of(graph, own->arrival), time_of(graph, own->departure)};
        roster_add_part(roster, add_member(roster, graph, own->file, &sighting), &sighting);
    }
    for (size_t i = 0; i < graph->file_count; i++)
        spotter_deinit(&spotters[i]);
    roster_index(roster);
    match_parts(roster, false);
    return roster;
}

/** `peers` is how many members there are of kernels, and of MPI. */
static void join_meeting(struct graph *graph, const struct roster *roster,
                         const struct attendance *all, const struct meeting *meeting,
                         const size_t peers[2])
{
    uint32_t everyone = NO_STEP;
    int64_t longest = 0;
    for (size_t i = 0; i < meeting->count; i++) {
        everyone = join_steps(graph, everyone, all[meeting->parts[i]].arrival, false);
        longest = MAX(longest, roster_part(roster, meeting->parts[i])->wait);
    }
    if (series_of(roster, meeting->parts[0])->role != ROLE_WORLD)
        graph->gaps.first_to_last = add_saturating(graph->gaps.first_to_last, longest);
    /* Which ranks form a smaller group is a guess. */
    bool is_inferred = meeting->count < peers[all[meeting->parts[0]].kind == KIND_MPI];
    for (size_t i = 0; i < meeting->count && meeting->count > 1; i++) {
        uint32_t departure = all[meeting->parts[i]].departure;
        /* A constant offset leaves the clocks' drift in the graph's times. */
        if (time_of(graph, everyone) <= time_of(graph, departure) + WAKING_NS)
            add_wait(graph, departure, everyone, is_inferred);
    }
    graph->gaps.collectives += meeting->count;
    graph->gaps.lone_collectives += meeting->count == 1;
}

void join_collectives(struct graph *graph, const GArray *attendances)
{
    if (!attendances->len)
        return;
    const struct attendance *all = (const struct attendance *)attendances->data;
    owned(roster) roster = match_attendances(graph, all, attendances->len);
    size_t peers[2] = {0};
    for (uint32_t i = 0; i < roster->members.count; i++)
        peers[roster_member(roster, i)->gpu == NO_VALUE]++;
    for (uint32_t i = 0; i < roster->meetings->len; i++)
        join_meeting(graph, roster, all, roster_meeting(roster, i), peers);
    for (uint32_t i = 0; i < attendances->len; i++) {
        const struct participation *part = roster_part(roster, i);
        if (part->meeting == NO_KEY && part->wait &&
            time_of(graph, all[part->awaited].arrival) < part->time.end)
            add_wait(graph, all[i].departure, all[part->awaited].arrival, part->is_inferred);
    }
}
