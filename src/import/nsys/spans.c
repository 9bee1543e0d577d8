/* Runs the readers of the wanted kinds in one pass, and hands their columns to the trace. */
#include "base/memory.h"
#include "import/nsys/record_reader.h"
#include "import/nsys/span_reader.h"

#include <inttypes.h>
#include <string.h>

static uint32_t domain_name(const struct span_reader *reader, int64_t pid, int64_t id)
{
    struct strings *pool = reader->importer->trace->strings;
    if (reader->source.description->family)
        return strings_add(pool, reader->source.description->family);
    if (id == NO_VALUE || id == 0)
        return 0;
    const uint32_t *name = keys_lookup(&reader->domains, KEY(pid, id));
    g_autofree char *numbered = g_strdup_printf("domain %" PRId64, id);
    return name && *name ? *name : strings_add(pool, numbered);
}

static struct track track_of_place(const struct span_reader *reader, const int64_t *place)
{
    /* CUPTI writes the largest 32-bit number for "none"; graphics APIs may give a LUID. */
    enum { MAX_GPU = 0xffff };
    struct track track = BLANK_TRACK;
    track.pid = pid_of(place[PLACE_OWNER]);
    if (source_table_column(reader->source.table, "globalTid") >= 0)
        track.tid = tid_of(place[PLACE_OWNER]);
    track.gpu = (uint64_t)place[PLACE_DEVICE] <= MAX_GPU ? place[PLACE_DEVICE] : NO_VALUE;
    if (track.gpu != NO_VALUE && source_table_column(reader->source.table, "deviceId") >= 0) {
        track.ordinal = track.gpu;
        track.gpu = gpu_of_ordinal(reader->importer->trace, track.pid, track.ordinal);
    }
    track.context = place[PLACE_CONTEXT];
    track.stream = place[PLACE_STREAM] == UINT32_MAX ? NO_VALUE : place[PLACE_STREAM];
    track.domain = domain_name(reader, track.pid, place[PLACE_DOMAIN]);
    track.style = place[PLACE_STYLE];
    return track;
}

static void resolve_tracks(struct span_reader *reader, struct spans *spans, struct keys *used)
{
    g_autofree uint32_t *tracks = g_new(uint32_t, reader->places.count);
    bool is_renumbered = false;
    for (uint32_t place = 0; place < reader->places.count; place++) {
        struct track track = track_of_place(reader, keys_key(&reader->places, place));
        tracks[place] = trace_add_track(reader->importer->trace, &track);
        is_renumbered |= tracks[place] != place;
        if (keys_add(used, KEY(tracks[place])) == spans->tracks->len)
            g_array_append_val(spans->tracks, tracks[place]);
    }
    uint32_t *column = reader->gather.column[GATHERED_TRACK];
    for (size_t row = 0; is_renumbered && row < reader->gather.count; row++)
        column[row] = tracks[column[row]];
}

/** Moves a gathered column to the end of `*(void **)target`, which has `count` items. */
static void append_column(void *target, size_t count, struct gather *gather, size_t index)
{
    char *column;
    memcpy(&column, target, sizeof column);
    size_t size = gather->item_size[index];
    if (!count) {
        g_free(column);
        column = array_resize(g_steal_pointer(&gather->column[index]), gather->count, size);
    } else if (gather->count) {
        column = array_resize(column, count + gather->count, size);
        memcpy(column + count * size, gather->column[index], gather->count * size);
    }
    memcpy(target, &column, sizeof column);
}

static void append_columns(struct span_reader *reader, struct spans *spans, size_t count)
{
    size_t index = 0;
    if (reader->makes_spans) {
        void *targets[] = {&spans->start, &spans->end, &spans->name, &spans->track};
        for (; index < G_N_ELEMENTS(targets); index++)
            append_column(targets[index], count, &reader->gather, index);
        spans->count = count + reader->gather.count;
    }
    for (int attribute = 0; attribute < ATTRIBUTES; attribute++)
        if (reader->attributes & BIT(attribute))
            append_column(&spans->attribute[attribute], count, &reader->gather, index++);
}

static bool finish_kind(struct spans *spans, GPtrArray *readers, GError **error)
{
    size_t count = 0;
    for (size_t i = 0; i < readers->len; i++) {
        const struct span_reader *reader = readers->pdata[i];
        count += reader->source.kind == spans->kind ? reader->gather.count : 0;
    }
    if (spans->is_loaded && count != spans->count)
        return fail(error, ERROR_INPUT,
                    "the file changed while it was being read; wait until it is written");
    if (count > MAX_SPANS)
        return fail(error, ERROR_INPUT, "it has more than the limit of %u %s", MAX_SPANS,
                    spans->about.what);

    struct census census = {0};
    local(keys) used = {1};
    if (!spans->is_loaded)
        g_array_set_size(spans->tracks, 0);
    count = 0;
    for (size_t i = 0; i < readers->len; i++) {
        struct span_reader *reader = readers->pdata[i];
        if (reader->source.kind != spans->kind)
            continue;
        for (size_t worker = 0; worker < MAX_WORKERS; worker++)
            census_add(&census, &reader->workers[worker].census);
        if (reader->makes_spans)
            resolve_tracks(reader, spans, &used);
        append_columns(reader, spans, count);
        count += reader->gather.count;
    }
    if (!spans->is_loaded)
        spans->census = census;
    return true;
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

static bool is_due(const struct spans *spans, bool count_all)
{
    return spans->is_wanted || (count_all && !spans->is_counted);
}

/** A report mixes all its tables, so a pass of their own would unpack it once more. */
static bool scan_with_wanted_records(struct importer *importer, GPtrArray *scans, GError **error)
{
    struct trace *trace = importer->trace;
    struct record_reader *readers[RECORD_SETS] = {0};
    bool ok = true;
    for (size_t set = 0; ok && set < RECORD_SETS; set++) {
        if (!trace->wants_records[set] || trace->has_part[PART_RECORDS + set])
            continue;
        ok = (readers[set] = record_reader_create(importer, &record_tables[set], error));
        if (ok && readers[set]->scan.table)
            g_ptr_array_add(scans, &readers[set]->scan);
    }
    ok = ok && source_scan(importer->source, (struct scan **)scans->pdata, scans->len, error);
    for (size_t set = 0; set < RECORD_SETS; set++) {
        if (ok && readers[set]) {
            record_reader_finish(readers[set], &trace->records[set]);
            trace->has_part[PART_RECORDS + set] = true;
        }
        record_reader_destroy(readers[set]);
    }
    return ok;
}

bool import_spans(struct importer *importer, bool count_all, GError **error)
{
    struct trace *trace = importer->trace;
    struct spans *calls = trace_kind(trace, KIND_API);
    bool wants_call_stacks = calls->wanted_attributes & BIT(ATTR_STACK);
    if (wants_call_stacks)
        trace_want(trace, KIND_API, BIT(ATTR_CORRELATION));
    if (is_due(trace_kind(trace, KIND_CPU), count_all) && !trace_kind(trace, KIND_CPU)->is_loaded)
        trace_want_records(trace, RECORDS_SCHEDULING);

    g_autoptr(GPtrArray) readers =
        g_ptr_array_new_with_free_func((GDestroyNotify)span_reader_destroy);
    g_autoptr(GPtrArray) scans = g_ptr_array_new();
    bool needs_names = false;
    for (size_t i = 0; i < importer->span_sources->len; i++) {
        const struct span_source *source =
            &g_array_index(importer->span_sources, struct span_source, i);
        if (!is_due(trace_kind(trace, source->kind), count_all))
            continue;
        struct span_reader *reader = span_reader_create(importer, source);
        g_ptr_array_add(readers, reader);
        g_ptr_array_add(scans, &reader->scan);
        needs_names |= trace_kind(trace, source->kind)->is_wanted;
    }
    if (needs_names && (!trace_gpus(trace) || !import_strings(importer, error)))
        return false;
    if (trace->error || !scan_with_wanted_records(importer, scans, error))
        return false;

    for (size_t kind = 0; kind < trace->kinds->len; kind++) {
        struct spans *spans = trace_kind(trace, kind);
        if (!is_due(spans, count_all))
            continue;
        if (derived_kind_table(kind) ? !import_derived_spans(importer, spans, error)
                                     : !finish_kind(spans, readers, error))
            return false;
        if (importer->has_long_string && !check_long_names(trace, spans, error))
            return false;
    }
    return !wants_call_stacks || import_call_stacks(importer, calls, error);
}
