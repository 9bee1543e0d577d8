/* Builds the index. lod_lanes.c reads it. */
#include "timeline/lod.h"

#include "analysis/host/frames.h"
#include "base/memory.h"
#include "base/parallel.h"
#include "model/ranges.h"
#include "timeline/lod_projection.h"

#include <inttypes.h>

enum { OWN_KINDS = 2 }; /* the frames and the projections */

struct lod_names *lod_names_create(struct trace *trace, bool folded)
{
    struct lod_names *names = g_new(struct lod_names, 1);
    names->ranges = range_names(trace, folded);
    names->count = strings_count(trace->strings);
    names->text = g_new(const char *, names->count);
    for (uint32_t i = 0; i < names->count; i++)
        names->text[i] = trace_text(trace, i);
    return names;
}

void lod_names_destroy(struct lod_names *names)
{
    if (names)
        g_free(names->text);
    g_free(names);
}

struct lod_matcher lod_matcher_init(const struct lod_names *names, GRegex *pattern)
{
    return (struct lod_matcher){names, pattern ? g_regex_ref(pattern) : NULL,
                                pattern ? g_new0(uint8_t, names->count) : NULL};
}

void lod_matcher_deinit(struct lod_matcher *matcher)
{
    g_clear_pointer(&matcher->pattern, g_regex_unref);
    g_clear_pointer(&matcher->verdicts, g_free);
}

/** Frames as spans, on a track for each process whose domain is the graphics API. */
static struct spans frames_as_spans(struct selection *everything)
{
    struct trace *trace = everything->trace;
    g_autoptr(GArray) frames = select_frames(everything);
    struct spans spans = {trace->kinds->len,
                          {"frame", "frames"},
                          frames->len,
                          array_new(int64_t, frames->len),
                          array_new(int64_t, frames->len),
                          array_new(uint32_t, frames->len),
                          array_new(uint32_t, frames->len),
                          .tracks = g_array_new(FALSE, FALSE, sizeof(uint32_t))};
    for (size_t i = 0; i < frames->len; i++) {
        const struct graphics_frame *frame = &g_array_index(frames, struct graphics_frame, i);
        g_autofree char *name = g_strdup_printf("frame %" PRId64 "%s", frame->number,
                                                frame->is_stutter ? " (stutter)" : "");
        struct track place = BLANK_TRACK;
        place.pid = frame->pid;
        place.domain = strings_add(trace->strings, builtin_kinds[frame->kind].name);
        spans.start[i] = frame->time.start;
        spans.end[i] = frame->time.end;
        spans.name[i] = strings_add(trace->strings, name);
        spans.track[i] = keys_add(&trace->tracks, (const int64_t *)&place);
        if (i == 0 || spans.track[i] != spans.track[i - 1])
            g_array_append_val(spans.tracks, spans.track[i]);
    }
    return spans;
}

static void add_tracks(struct lod *lod, struct lod_kind *kind, GArray *tracks)
{
    local(keys) known = {sizeof(struct track) / sizeof(int64_t)};
    uint32_t first = tracks->len;
    kind->track_of = g_new(uint32_t, lod->place_count + 1);
    for (size_t i = 0; i < lod->place_count; i++)
        kind->track_of[i] = NO_KEY;
    for (size_t i = 0; kind->spans.count && i < kind->spans.tracks->len; i++) {
        uint32_t number = g_array_index(kind->spans.tracks, uint32_t, i);
        struct lod_track track = {kind, lod->places[number]};
        track.place.core = NO_VALUE;
        if (track.place.style == STYLE_ACROSS_THREADS)
            track.place.style = STYLE_START_END;
        kind->track_of[number] = first + keys_add(&known, (const int64_t *)&track.place);
        if (kind->track_of[number] == tracks->len)
            g_array_append_val(tracks, track);
    }
}

static inline void lane_append(struct lod_lane *lane, uint32_t row, struct interval span)
{
    if (lane->count == lane->capacity) {
        lane->capacity = MAX(4 * lane->capacity, LOD_BLOCK);
        lane->rows = array_resize(lane->rows, lane->capacity, sizeof *lane->rows);
        lane->blocks = array_resize(lane->blocks, lane->capacity / LOD_BLOCK, sizeof *lane->blocks);
    }
    struct lod_block *block = &lane->blocks[lane->count / LOD_BLOCK];
    int64_t duration = span.end - span.start;
    if (lane->count % LOD_BLOCK == 0)
        *block = (struct lod_block){span.start, .longest_ns = -1};
    block->last_start = span.start;
    block->total += duration;
    if (duration > block->longest_ns) {
        block->longest_ns = duration;
        block->longest = row;
    }
    lane->rows[lane->count++] = row;
}

/** `free_at` has, for each lane, the end of its last span. */
static inline void track_append(struct lod_track *track, int64_t **free_at, uint32_t row,
                                struct interval span)
{
    size_t lane = 0;
    while (lane < track->lane_count && (*free_at)[lane] > span.start)
        lane++;
    track->count++;
    if (lane == LOD_MAX_LANES) {
        track->undrawn++;
        return;
    }
    if (lane == track->lane_count) {
        track->lanes = g_renew(struct lod_lane, track->lanes, ++track->lane_count);
        track->lanes[lane] = (struct lod_lane){0};
        *free_at = g_renew(int64_t, *free_at, track->lane_count);
    }
    (*free_at)[lane] = span.end;
    lane_append(&track->lanes[lane], row, span);
}

struct build {
    struct lod *lod;
    uint32_t *largest_first; /* kinds, so that no worker starts a large one last */
};

static bool index_kind(void *context, unsigned worker G_GNUC_UNUSED, size_t index,
                       GError **error G_GNUC_UNUSED)
{
    const struct build *build = context;
    struct lod *lod = build->lod;
    struct lod_kind *kind = &lod->kinds[build->largest_first[index]];
    const struct spans *spans = &kind->spans;
    if (!spans->count)
        return true;
    kind->order = sorted_rows(spans->count, spans->start, spans->end);
    kind->reach = array_new(int64_t, spans->count / LOD_REACH_BLOCK + 1);
    g_autofree int64_t **free_at = g_new0(int64_t *, lod->track_count);
    for (size_t position = 0; position < spans->count; position++) {
        uint32_t row = kind->order[position], track = kind->track_of[spans->track[row]];
        struct interval span = span_interval(spans, row);
        int64_t *reach = &kind->reach[position / LOD_REACH_BLOCK];
        *reach = position % LOD_REACH_BLOCK ? MAX(*reach, span.end) : span.end;
        track_append(&lod->tracks[track], &free_at[track], row, span);
    }
    for (size_t i = 0; i < lod->track_count; i++)
        g_free(free_at[i]);
    return true;
}

struct lod *lod_create(struct selection *everything)
{
    struct trace *trace = everything->trace;
    struct lod *lod = g_new0(struct lod, 1);
    lod->trace = trace;
    lod->kind_count = trace->kinds->len;
    size_t all_kinds = lod->kind_count + OWN_KINDS;
    lod->kinds = g_new0(struct lod_kind, all_kinds);
    lod->frames = &lod->kinds[lod->kind_count];
    lod->projections = lod->frames + 1;
    lod->capture = trace_extent(trace);
    for (size_t kind = 0; kind < lod->kind_count; kind++) {
        const struct spans *spans = trace_spans(trace, kind);
        size_t count = spans->repeats_ranges ? 0 : spans->count; /* they are drawn as ranges */
        lod->kinds[kind].spans =
            (struct spans){kind,       spans->about, count,        spans->start,
                           spans->end, spans->name,  spans->track, .tracks = spans->tracks};
    }
    lod->frames->spans = frames_as_spans(everything);
    lod->projections->spans = projected_spans(everything, &lod->projected_ranges);
    lod->names = lod_names_create(trace, false);
    lod->place_count = trace->tracks.count;
    lod->places = g_new(struct track, lod->place_count + 1);
    for (size_t i = 0; i < lod->place_count; i++)
        lod->places[i] = *trace_track(trace, i);

    GArray *tracks = g_array_new(FALSE, FALSE, sizeof(struct lod_track));
    g_autofree int64_t *smallness = g_new(int64_t, all_kinds);
    for (size_t kind = 0; kind < all_kinds; kind++) {
        add_tracks(lod, &lod->kinds[kind], tracks);
        smallness[kind] = -(int64_t)lod->kinds[kind].spans.count;
    }
    lod->track_count = tracks->len;
    lod->tracks = (struct lod_track *)g_array_free(tracks, FALSE);
    g_autofree uint32_t *largest_first = sorted_rows(all_kinds, smallness, NULL);
    parallel_for(all_kinds, index_kind, &(struct build){lod, largest_first}, NULL);
    return lod;
}

void lod_destroy(struct lod *lod)
{
    if (!lod)
        return;
    for (size_t i = 0; i < lod->track_count; i++) {
        struct lod_track *track = &lod->tracks[i];
        for (size_t lane = 0; lane < track->lane_count; lane++) {
            g_free(track->lanes[lane].rows);
            g_free(track->lanes[lane].blocks);
        }
        g_free(track->lanes);
    }
    for (size_t kind = 0; kind < lod->kind_count + OWN_KINDS; kind++) {
        g_free(lod->kinds[kind].order);
        g_free(lod->kinds[kind].reach);
        g_free(lod->kinds[kind].track_of);
    }
    for (struct lod_kind *own = lod->frames; own < lod->frames + OWN_KINDS; own++) {
        spans_unload(&own->spans);
        g_array_unref(own->spans.tracks);
    }
    g_free(lod->projected_ranges);
    lod_names_destroy(lod->names);
    g_free(lod->kinds);
    g_free(lod->tracks);
    g_free(lod->places);
    g_free(lod);
}
