/* Finding spans: by a part of their name, or as the next on their row. */
#include "server/requests.h"

#include "model/order.h"

/** A span's place in the order of search results. */
struct hit {
    int64_t start;
    struct span span; /* its kind is NULL for a mere time, which comes before that time's spans */
};

static inline int compare_hits(const struct hit *a, const struct hit *b)
{
    return compare_integers(a->start, b->start)
               ?: compare_integers((intptr_t)a->span.file, (intptr_t)b->span.file)
               ?: compare_integers((intptr_t)a->span.kind, (intptr_t)b->span.kind)
               ?: compare_integers(a->span.row, b->span.row);
}

struct span_search {
    struct hit from;
    int direction;        /* 1 or -1 */
    struct hit next, end; /* the nearest match that way, and where the search wraps around to */
    int64_t count, ahead;
};

static inline void offer(void *context, struct span span)
{
    struct span_search *search = context;
    struct hit hit = {span.kind->spans.start[span.row], span};
    if (!search->count++ || compare_hits(&search->end, &hit) == search->direction)
        search->end = hit;
    if (compare_hits(&hit, &search->from) == search->direction &&
        (!search->ahead++ || compare_hits(&search->next, &hit) == search->direction))
        search->next = hit;
}

/** "from" is a span or a time, and "back" gives the direction. */
static bool field_search(const struct viewer *viewer, const json_t *request,
                         struct span_search *search, GError **error)
{
    *search =
        (struct span_search){.direction = json_is_true(json_object_get(request, "back")) ? -1 : 1};
    const json_t *from = json_object_get(request, "from");
    if (json_is_object(from)
            ? !field_span(viewer, from, &search->from.span, error)
            : !field_integer(request, "from", -MAX_TIME, MAX_TIME, &search->from.start, error))
        return false;
    if (search->from.span.kind)
        search->from.start = search->from.span.kind->spans.start[search->from.span.row];
    return true;
}

static GRegex *field_pattern(const json_t *request, GError **error)
{
    GRegex *pattern = literal_pattern(field_text(request, "text"));
    if (!pattern)
        error_set(error, ERROR_USAGE, "the text is too long to search for");
    return pattern;
}

typedef void match_visitor(void *context, struct span span);

/** Projections are left out, as each is a range that has been counted. */
static inline bool visit_matches(struct viewer *viewer, const json_t *request, match_visitor *visit,
                                 void *context, GError **error)
{
    g_autoptr(GRegex) pattern = field_pattern(request, error);
    for (size_t i = 0; pattern && i < viewer->file_count; i++) {
        const struct lod *lod = viewer->files[i].lod;
        local(lod_matcher) matcher = lod_matcher_init(lod->names, pattern);
        for (const struct lod_kind *kind = lod->kinds; kind <= lod->frames; kind++)
            for (uint32_t row = 0; row < kind->spans.count; row++)
                if (lod_matches(&matcher, kind->spans.name[row]))
                    visit(context, (struct span){&viewer->files[i], kind, row});
    }
    return pattern;
}

bool answer_search(struct viewer *viewer, json_t *request, struct reply *reply, GError **error)
{
    struct span_search search;
    if (!field_search(viewer, request, &search, error) ||
        !visit_matches(viewer, request, offer, &search, error))
        return false;
    int64_t ahead = search.ahead ?: search.count;
    struct span found = (search.ahead ? search.next : search.end).span;
    reply->json = json_pack("{s:I, s:I, s:o?}", "count", (json_int_t)search.count, "position",
                            (json_int_t)(search.direction > 0 ? search.count - ahead + 1 : ahead),
                            "span", search.count ? span_json(viewer, found) : NULL);
    return true;
}

/** Only the spans around the starting time can be next: those that share it, and one on each side.
 */
static void offer_lane(struct span_search *search, struct viewer_file *file,
                       const struct lod_track *track, const struct lod_lane *lane)
{
    const struct spans *spans = &track->kind->spans;
    size_t first = count_started_before(spans, lane->rows, lane->count, search->from.start),
           end = count_started_before(spans, lane->rows, lane->count, search->from.start + 1);
    for (size_t i = first - (first > 0); i < MIN(end + 1, lane->count); i++)
        offer(search, (struct span){file, track->kind, lane->rows[i]});
}

/** The span that starts next on some "tracks" of a "file"; it does not wrap around. */
bool answer_neighbour(struct viewer *viewer, json_t *request, struct reply *reply, GError **error)
{
    struct span_search search;
    struct viewer_file *file = field_file(viewer, request, error);
    const json_t *tracks = json_object_get(request, "tracks");
    if (!file || !field_search(viewer, request, &search, error))
        return false;
    for (size_t i = 0; i < json_array_size(tracks); i++) {
        int64_t number;
        if (!field_integer(json_array_get(tracks, i), "track", 0,
                           (int64_t)file->lod->track_count - 1, &number, error))
            return false;
        const struct lod_track *track = &file->lod->tracks[number];
        for (size_t lane = 0; lane < track->lane_count; lane++)
            offer_lane(&search, file, track, &track->lanes[lane]);
    }
    reply->json =
        json_pack("{s:o?}", "span", search.ahead ? span_json(viewer, search.next.span) : NULL);
    return true;
}

struct hit_counts {
    struct lod_grid grid;
    uint32_t *counts;
};

static void count_hit(void *context, struct span span)
{
    const struct hit_counts *hits = context;
    int64_t start = MAX(span.kind->spans.start[span.row], hits->grid.start);
    size_t bucket = ((uint64_t)start - (uint64_t)hits->grid.start) >> hits->grid.shift;
    hits->counts[MIN(bucket, hits->grid.count - 1)]++;
}

/** For each bucket, how many matches start in it. The first and the last take those beyond them. */
bool answer_hits(struct viewer *viewer, json_t *request, struct reply *reply, GError **error)
{
    struct lod_grid grid;
    if (!field_grid(request, &grid, error))
        return false;
    g_autofree uint32_t *counts = g_new0(uint32_t, grid.count);
    if (!visit_matches(viewer, request, count_hit, &(struct hit_counts){grid, counts}, error))
        return false;
    json_t *list = json_array();
    for (size_t i = 0; i < grid.count; i++)
        json_array_append_new(list, json_integer(counts[i]));
    reply->json = json_pack("{s:o}", "counts", list);
    return true;
}
