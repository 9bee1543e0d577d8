/*
 * Pictures. A viewport's answer is binary, in the machine's byte order, which web/picture.js reads:
 * the length of a JSON header (8 bytes), the header, padded to 8 bytes, and then for each source in
 * turn its lanes' struct items or its struct lod_levels, padded likewise.
 */
#include "server/requests.h"

#include "base/kernel_names.h"
#include "base/parallel.h"

#include <string.h>

enum {
    MAX_CELLS = 4 * 1024 * 1024, /* buckets times lanes */
    LABEL_BUCKETS = 6,           /* no narrower span has room for a label */
    MAX_LABEL_BYTES = 400,
    ALIGNMENT = 8,
};

/** The longest span that starts in a bucket, and what it stands for. */
struct item {
    int64_t start, end;
    uint32_t row, count;
    int32_t label; /* in the header's list, or -1 */
    uint8_t fill;  /* how much of the bucket is busy, of 255 */
    uint8_t colour;
    uint8_t is_dimmed;
    uint8_t class; /* see struct viewer_file; 0 for all but GPU work */
};

G_STATIC_ASSERT(sizeof(struct item) == 32);

/** A lane or a series. */
struct graph_strip {
    const struct viewer_file *file;
    const struct lod_track *track;
    size_t lane;
    const struct lod_series *series;
    size_t count;
    void *data;
};

struct picture {
    struct lod_grid grid;
    GArray *strips;
    GRegex *wanted; /* what the spans that are not dimmed match; NULL for all */
    bool with_hits; /* a lane's items end with the matches that a longer span may hide */
};

static bool add_source(const struct viewer *viewer, const json_t *source, struct picture *picture,
                       GError **error)
{
    const struct viewer_file *file = field_file(viewer, source, error);
    int64_t number, lanes;
    if (!file)
        return false;
    if (json_object_get(source, "series")) {
        if (!field_integer(source, "series", 0, (int64_t)file->series->len - 1, &number, error))
            return false;
        g_array_append_vals(picture->strips,
                            &(struct graph_strip){file, .series = file->series->pdata[number]}, 1);
    } else {
        if (!field_integer(source, "track", 0, (int64_t)file->lod->track_count - 1, &number, error))
            return false;
        const struct lod_track *track = &file->lod->tracks[number];
        if (!field_integer(source, "lanes", 1, (int64_t)track->lane_count, &lanes, error))
            return false;
        for (int64_t lane = 0; lane < lanes; lane++)
            g_array_append_vals(picture->strips, &(struct graph_strip){file, track, lane}, 1);
    }
    return picture->strips->len * picture->grid.count <= MAX_CELLS ||
           fail(error, ERROR_USAGE, "the picture is over the limit of %d buckets in all lanes",
                MAX_CELLS);
}

/** Leaves its name, a string, in its `label`. */
static struct item make_item(const struct graph_strip *strip, struct lod_bucket bucket,
                             unsigned shift)
{
    const struct spans *spans = &strip->track->kind->spans;
    uint32_t row = bucket.longest, name = spans->name[row];
    double fill = ldexp((double)bucket.total, -(int)shift);
    return (struct item){spans->start[row],
                         spans->end[row],
                         row,
                         bucket.count,
                         (int32_t)name,
                         (uint8_t)(UINT8_MAX * MIN(fill, 1)),
                         strip->file->colours[name],
                         .class = spans->kind < GPU_KINDS ? strip->file->classes[name] : 0};
}

/** A match that is as long as a bucket is the longest of its own, and so has an item already. */
static void add_hits(const struct picture *picture, struct graph_strip *strip,
                     struct lod_bucket *buckets)
{
    local(lod_matcher) matcher = lod_matcher_init(strip->file->lod->names, picture->wanted);
    size_t count = lod_lane_matches(strip->track, strip->lane, picture->grid, &matcher, buckets);
    struct item *items = strip->data = g_renew(struct item, strip->data, strip->count + count);
    for (size_t i = 0; i < count; i++) {
        struct item hit = make_item(strip, buckets[i], picture->grid.shift);
        if (picture->grid.shift && !((hit.end - hit.start) >> picture->grid.shift))
            items[strip->count++] = hit;
    }
}

static bool fill_strip(void *context, unsigned worker G_GNUC_UNUSED, size_t index,
                       GError **error G_GNUC_UNUSED)
{
    const struct picture *picture = context;
    struct lod_grid grid = picture->grid;
    struct graph_strip *strip = &g_array_index(picture->strips, struct graph_strip, index);
    if (strip->series) {
        strip->count = grid.count;
        strip->data = g_new(struct lod_level, grid.count);
        lod_series_levels(strip->series, grid, strip->data);
        return true;
    }
    g_autofree struct lod_bucket *buckets = g_new(struct lod_bucket, grid.count + 1);
    strip->count = lod_lane_buckets(strip->track, strip->lane, grid, buckets);
    struct item *items = strip->data = g_new(struct item, strip->count);
    bool has_crowd = false;
    for (size_t i = 0; i < strip->count; i++) {
        items[i] = make_item(strip, buckets[i], grid.shift);
        has_crowd |= buckets[i].count > 1;
    }
    if (has_crowd && picture->with_hits && picture->wanted)
        add_hits(picture, strip, buckets);
    return true;
}

struct labelling {
    json_t *labels, *short_labels;
    struct keys known; /* (file, string) */
    struct lod_matcher matcher;
};

static json_t *label_json(const char *text)
{
    const char *end;
    g_utf8_validate_len(text, strnlen(text, MAX_LABEL_BYTES), &end);
    return json_stringn(text, end - text);
}

static void label_items(struct labelling *labelling, const struct graph_strip *strip,
                        unsigned shift)
{
    struct item *items = strip->data;
    for (size_t i = 0; i < strip->count; i++) {
        uint32_t name = items[i].label;
        items[i].is_dimmed = !lod_matches(&labelling->matcher, name);
        items[i].label = -1;
        if (shift && (items[i].end - items[i].start) >> shift < LABEL_BUCKETS)
            continue;
        items[i].label = (int32_t)keys_add(&labelling->known, KEY((intptr_t)strip->file, name));
        if ((size_t)items[i].label < json_array_size(labelling->labels))
            continue;
        const char *text = strip->file->lod->names->text[name];
        g_autofree char *brief = items[i].class ? short_kernel_name(text) : NULL;
        json_array_append_new(labelling->labels, label_json(text));
        json_array_append_new(labelling->short_labels, brief ? label_json(brief) : json_null());
    }
}

static json_t *describe_picture(const struct picture *picture)
{
    struct labelling labelling = {json_array(), json_array(), {2}};
    json_t *counts = json_array();
    for (size_t i = 0; i < picture->strips->len; i++) {
        const struct graph_strip *strip = &g_array_index(picture->strips, struct graph_strip, i);
        json_array_append_new(counts, json_integer((json_int_t)strip->count));
        if (labelling.matcher.names != strip->file->lod->names) {
            lod_matcher_deinit(&labelling.matcher);
            labelling.matcher = lod_matcher_init(strip->file->lod->names, picture->wanted);
        }
        if (strip->track)
            label_items(&labelling, strip, picture->grid.shift);
    }
    lod_matcher_deinit(&labelling.matcher);
    keys_deinit(&labelling.known);
    return json_pack("{s:o, s:o, s:o}", "counts", counts, "labels", labelling.labels, "shortLabels",
                     labelling.short_labels);
}

static void append_padded(GByteArray *bytes, const void *data, size_t size)
{
    g_byte_array_append(bytes, data, size);
    g_byte_array_append(bytes, (uint8_t[ALIGNMENT]){0}, -size % ALIGNMENT);
}

static void strip_clear(void *strip)
{
    g_free(((struct graph_strip *)strip)->data);
}

bool answer_viewport(struct viewer *viewer, json_t *request, struct reply *reply, GError **error)
{
    g_autoptr(GArray) strips = g_array_new(FALSE, FALSE, sizeof(struct graph_strip));
    g_array_set_clear_func(strips, strip_clear);
    struct picture picture = {.strips = strips};
    const json_t *sources = json_object_get(request, "sources");
    if (!field_grid(request, &picture.grid, error))
        return false;
    for (size_t i = 0; i < json_array_size(sources); i++)
        if (!add_source(viewer, json_array_get(sources, i), &picture, error))
            return false;
    /* A name that is half typed dims nothing; the panel says what is wrong with it. */
    const char *search = field_text(request, "search"), *selected = field_text(request, "name");
    g_autoptr(GRegex) wanted = *search     ? literal_pattern(search)
                               : *selected ? compile_pattern(selected, NULL)
                                           : NULL;
    picture.wanted = wanted;
    picture.with_hits = json_is_true(json_object_get(request, "withHits"));
    parallel_for(strips->len, fill_strip, &picture, NULL);

    json_auto_t *header = describe_picture(&picture);
    g_autofree char *text = json_dumps(header, JSON_COMPACT);
    uint64_t length = strlen(text);
    reply->bytes = g_byte_array_new();
    append_padded(reply->bytes, &length, sizeof length);
    append_padded(reply->bytes, text, length);
    for (size_t i = 0; i < strips->len; i++) {
        const struct graph_strip *strip = &g_array_index(strips, struct graph_strip, i);
        size_t size = strip->track ? sizeof(struct item) : sizeof(struct lod_level);
        append_padded(reply->bytes, strip->data, strip->count * size);
    }
    return true;
}

static int64_t count_started(const struct viewer *viewer, int64_t time)
{
    size_t count = 0;
    for (size_t i = 0; i < viewer->file_count; i++) {
        const struct lod *lod = viewer->files[i].lod;
        for (const struct lod_kind *kind = lod->kinds; kind < lod->kinds + lod->kind_count; kind++)
            count += count_started_before(&kind->spans, kind->order, kind->spans.count, time);
    }
    return (int64_t)count;
}

/** For each bucket the spans that start in it, and the mean of the GPUs' busy percentages. */
bool answer_overview(struct viewer *viewer, json_t *request, struct reply *reply, GError **error)
{
    struct lod_grid grid;
    if (!field_grid(request, &grid, error))
        return false;
    g_autofree struct lod_level *levels = g_new(struct lod_level, grid.count);
    g_autofree double *sums = g_new0(double, grid.count);
    size_t gpus = 0;
    for (size_t file = 0; file < viewer->file_count; file++) {
        for (size_t i = 0; i < viewer->files[file].series->len; i++) {
            const struct lod_series *series = viewer->files[file].series->pdata[i];
            if (series->role != SERIES_GPU_BUSY)
                continue;
            gpus++;
            lod_series_levels(series, grid, levels);
            for (size_t bucket = 0; bucket < grid.count; bucket++)
                sums[bucket] += isnan(levels[bucket].mean) ? 0 : levels[bucket].mean;
        }
    }
    json_t *counts = json_array(), *busy = json_array();
    int64_t before = count_started(viewer, grid.start);
    for (size_t bucket = 0; bucket < grid.count; bucket++) {
        int64_t started = count_started(viewer, lod_grid_edge(grid, bucket + 1));
        json_array_append_new(counts, json_integer(started - before));
        before = started;
        if (gpus)
            json_array_append_new(busy, json_integer(llround(sums[bucket] / (double)gpus)));
    }
    reply->json = json_pack("{s:o, s:o}", "counts", counts, "busy", busy);
    return true;
}
