#include "import/nsys/spans.h"

#include "import/nsys/contexts.h"
#include "import/nsys/gpus.h"

#include <inttypes.h>
#include <string.h>

static uint32_t domain_name(const struct span_reader *reader, int64_t pid, int64_t id)
{
    struct strings *pool = reader->importer->trace->strings;
    if (reader->source.description->family)
        return strings_add(pool, reader->source.description->family);
    if (id == NO_VALUE || id == 0)
        return 0;
    const uint32_t *name = keys_lookup(&reader->importer->domains, KEY(pid, id));
    g_autofree char *numbered = g_strdup_printf("domain %" PRId64, id);
    return name && *name ? *name : strings_add(pool, numbered);
}

static int64_t device_of_place(const struct span_reader *reader, const int64_t *place, int64_t pid,
                               const struct keys *context_devices)
{
    if (reader->source.kind != KIND_SYNC || place[PLACE_DEVICE] > 0)
        return place[PLACE_DEVICE];
    const int64_t *device = keys_lookup(context_devices, KEY(pid, place[PLACE_CONTEXT]));
    return device ? *device : NO_VALUE;
}

static uint32_t track_of_place(const struct span_reader *reader, const int64_t *place,
                               const struct keys *context_devices)
{
    /* CUPTI writes the largest 32-bit number for "none"; graphics APIs may give a LUID. */
    enum { MAX_GPU = 0xffff };
    struct track track = BLANK_TRACK;
    track.pid = model_pid(reader->importer, place[PLACE_OWNER]);
    if (source_table_column(reader->source.table, "globalTid") >= 0)
        track.tid = tid_of(place[PLACE_OWNER]);
    int64_t device = device_of_place(reader, place, track.pid, context_devices);
    track.gpu = (uint64_t)device <= MAX_GPU ? device : NO_VALUE;
    struct trace *trace = reader->importer->trace;
    bool is_unmapped = false;
    if (track.gpu != NO_VALUE && source_table_column(reader->source.table, "deviceId") >= 0) {
        track.ordinal = track.gpu;
        int64_t gpu = gpu_of_ordinal(trace, track.pid, track.ordinal);
        is_unmapped = gpu == NO_VALUE;
        track.gpu = is_unmapped ? track.ordinal : gpu;
    }
    track.context = place[PLACE_CONTEXT];
    track.stream = place[PLACE_STREAM] == UINT32_MAX ? NO_VALUE : place[PLACE_STREAM];
    track.domain = domain_name(reader, track.pid, place[PLACE_DOMAIN]);
    track.style = place[PLACE_STYLE];
    return build_track(trace, reader->source.kind, &track, is_unmapped);
}

static bool resolve_tracks(struct span_reader *reader, GError **error)
{
    local(keys) context_devices = {2, sizeof(int64_t)};
    if (reader->source.kind == KIND_SYNC && reader->places.count &&
        !find_context_devices(reader->importer, &context_devices, error))
        return false;
    g_autofree uint32_t *tracks = g_new(uint32_t, reader->places.count);
    bool is_renumbered = false;
    for (uint32_t place = 0; place < reader->places.count; place++) {
        tracks[place] = track_of_place(reader, keys_key(&reader->places, place), &context_devices);
        is_renumbered |= tracks[place] != place;
    }
    uint32_t *column = reader->gather.column[GATHERED_TRACK];
    for (size_t row = 0; is_renumbered && row < reader->gather.count; row++)
        column[row] = tracks[column[row]];
    return true;
}

static void hand_over(struct span_reader *reader, size_t first_row)
{
    struct trace *trace = reader->importer->trace;
    struct span_columns columns = {first_row, reader->gather.count};
    void **next = reader->gather.column;
    if (reader->makes_spans) {
        columns.start = g_steal_pointer(&next[GATHERED_START]);
        columns.end = g_steal_pointer(&next[GATHERED_END]);
        columns.name = g_steal_pointer(&next[GATHERED_NAME]);
        columns.track = g_steal_pointer(&next[GATHERED_TRACK]);
        next += GATHERED_TRACK + 1;
    }
    for (int attribute = 0; attribute < ATTRIBUTES; attribute++) {
        if (reader->attributes & BIT(attribute)) {
            columns.attribute[attribute] = g_steal_pointer(next);
            next++;
        }
    }
    build_columns(trace, reader->source.kind, &columns);
    if (reader->arguments.count)
        argument_reader_finish(&reader->arguments, trace, reader->source.kind, *next,
                               reader->gather.count, first_row);
}

/** For names that come by id; the reader checks those that a table holds itself. */
static bool check_long_names(struct trace *trace, const struct spans *spans, GError **error)
{
    g_autofree bool *is_checked = g_new0(bool, strings_count(trace->strings));
    for (size_t row = 0; row < spans->count; row++) {
        if (!is_checked[spans->name[row]] &&
            strlen(trace_text(trace, spans->name[row])) > MAX_NAME_BYTES)
            return fail(error, ERROR_INPUT,
                        "one of its %s has a name longer than the limit of 1 MiB",
                        spans->about.what);
        is_checked[spans->name[row]] = true;
    }
    return true;
}

bool import_kind(struct importer *importer, size_t kind, const GPtrArray *readers, GError **error)
{
    struct trace *trace = importer->trace;
    struct spans *spans = trace_kind(trace, kind);
    size_t count = 0;
    bool has_rows = false;
    for (size_t i = 0; i < readers->len; i++) {
        const struct span_reader *reader = readers->pdata[i];
        count += reader->source.kind == kind ? reader->gather.count : 0;
        has_rows |= reader->source.kind == kind && reader->gather.column_count;
    }
    if (spans->depth == DEPTH_SPANS && has_rows &&
        count != (spans->parts ? spans->parts->count : spans->count))
        return fail(error, ERROR_INPUT, CHANGED_WHILE_READ);
    if (count > MAX_SPANS)
        return fail(error, ERROR_INPUT, "it has more than the limit of %u %s", MAX_SPANS,
                    spans->about.what);

    if (spans->depth < DEPTH_TRACKS)
        build_recount(trace, kind);
    for (size_t i = 0, first_row = 0; i < readers->len; i++) {
        struct span_reader *reader = readers->pdata[i];
        if (reader->source.kind != kind)
            continue;
        size_t counted = spans->census.count;
        for (size_t worker = 0; reader->counts && worker < MAX_WORKERS; worker++)
            build_census(trace, kind, &reader->workers[worker].census);
        if (spans->census.count > counted && reader->source.description->what)
            spans->about.what = reader->source.description->what;
        if (reader->finds_tracks && !resolve_tracks(reader, error))
            return false;
        hand_over(reader, first_row);
        first_row += reader->gather.count;
    }
    return !importer->has_long_string || check_long_names(trace, spans, error);
}
