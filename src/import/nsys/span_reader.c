#include "import/nsys/span_reader.h"

#include "import/nsys/values.h"

#include <string.h>

static void plan_tracks(struct span_reader *reader)
{
    struct scan *scan = &reader->scan;
    struct trace *trace = reader->importer->trace;
    const struct span_table *table = reader->source.description;
    size_t kind = reader->source.kind;
    for (int i = 0; i < NAME_COLUMNS; i++)
        reader->name[i] = scan_add_column(scan, table->names[i]);
    bool is_graphics_work =
        kind == KIND_DX12_GPU || kind == KIND_VULKAN_GPU || kind == KIND_OPENGL_GPU;
    bool is_cuda = kind <= KIND_SYNC || kind >= BUILTIN_KINDS;
    reader->place[PLACE_DEVICE] = scan_add_column(scan, is_cuda            ? "deviceId"
                                                        : is_graphics_work ? "gpu"
                                                                           : NULL);
    reader->place[PLACE_CONTEXT] = scan_add_column(scan, is_cuda ? "contextId" : NULL);
    reader->place[PLACE_STREAM] = scan_add_column(scan, is_cuda ? "streamId" : NULL);
    reader->place[PLACE_DOMAIN] = scan_add_column(scan, kind == KIND_NVTX ? "domainId" : NULL);
    reader->end_owner = scan_add_column(scan, kind == KIND_NVTX ? "endGlobalTid" : NULL);

    const char *fallback = kind < BUILTIN_KINDS ? "(unnamed)" : trace_kind(trace, kind)->about.name;
    reader->default_name =
        strings_add(trace->strings, table->default_name ? table->default_name : fallback);
    if (table->labels)
        reader->labels = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    for (const char *const *label = table->labels; label && *label; label++)
        g_array_append_vals(reader->labels, &(uint32_t){strings_add(trace->strings, *label)}, 1);
}

bool span_reader_may_match(const struct span_reader *reader, const char *name, size_t size)
{
    const GPtrArray *starts = reader->asked->name_starts;
    for (size_t i = 0; i < starts->len; i++) {
        size_t length = strlen(starts->pdata[i]);
        if (length <= size && memcmp(name, starts->pdata[i], length) == 0)
            return true;
    }
    return false;
}

/** Names that come by id are tested now, as the pool cannot be read while the scan adds to it. */
static void test_known_names(struct span_reader *reader)
{
    const struct strings *pool = reader->importer->trace->strings;
    reader->may_match = g_new(uint8_t, strings_count(pool));
    for (uint32_t i = 0; i < strings_count(pool); i++) {
        const char *name = strings_get(pool, i);
        reader->may_match[i] = span_reader_may_match(reader, name, strlen(name));
    }
}

static bool needs_batch(void *context, size_t sequence)
{
    const struct span_reader *reader = context;
    if (sequence >= reader->source.batches->len)
        return true;
    const struct batch_bounds *bounds =
        &g_array_index(reader->source.batches, struct batch_bounds, sequence);
    return load_may_keep(reader->load, reader->source.kind, bounds->time, bounds->ids);
}

static bool is_glanced_at(void *context G_GNUC_UNUSED, size_t sequence)
{
    enum { BATCHES_PER_GLANCE = 32 };
    return sequence % BATCHES_PER_GLANCE == 0;
}

static void plan_gathering(struct span_reader *reader)
{
    struct scan *scan = &reader->scan;
    static const size_t span_sizes[] = {sizeof(int64_t), sizeof(int64_t), sizeof(uint32_t),
                                        sizeof(uint32_t)};
    for (size_t i = 0; reader->makes_spans && i < G_N_ELEMENTS(span_sizes); i++)
        gather_add_column(&reader->gather, span_sizes[i]);
    for (int attribute = 0; attribute < ATTRIBUTES; attribute++) {
        if (!(reader->attributes & BIT(attribute)))
            continue;
        reader->attribute[attribute] = scan_add_column(scan, attribute_columns[attribute].names);
        size_t column = gather_add_column(&reader->gather, sizeof(int64_t));
        if (attribute == ATTR_ROW)
            reader->gather.row_column = (int)column;
    }
    if (reader->attributes & OTHER_ARGUMENTS)
        argument_reader_plan(&reader->arguments, reader->importer, reader->source.description,
                             scan);
    if (reader->arguments.count)
        gather_add_column(&reader->gather, sizeof(int64_t));
}

struct span_reader *span_reader_create(struct importer *importer, const struct span_source *source,
                                       const struct load *load)
{
    enum depth known = trace_kind(importer->trace, source->kind)->depth;
    const struct kind_load *asked = &load->kinds[kind_slot(source->kind)];
    struct span_reader *reader = g_new0(struct span_reader, 1);
    reader->importer = importer;
    reader->source = *source;
    reader->load = load;
    reader->asked = asked;
    reader->counts = known < DEPTH_TRACKS;
    reader->finds_tracks = asked->depth >= DEPTH_TRACKS && known < DEPTH_SPANS;
    reader->makes_spans = asked->depth == DEPTH_SPANS && known < DEPTH_SPANS;
    reader->notes_bounds =
        reader->counts && reader->finds_tracks && (!reader->makes_spans || asked->is_partial);
    reader->attributes = asked->attributes;
    gather_init(&reader->gather);
    reader->gather.source_rows = source->first_row;
    pthread_mutex_init(&reader->lock, NULL);
    reader->places = (struct keys){PLACE_WIDTH};
    for (size_t i = 0; i < MAX_WORKERS; i++)
        reader->workers[i].places = (struct keys){PLACE_WIDTH, sizeof(uint32_t)};

    struct scan *scan = &reader->scan;
    *scan = (struct scan){.table = source->table, .context = reader};
    if (asked->is_partial && !reader->counts)
        scan->needs_batch = needs_batch;
    if (load->is_glance)
        scan->needs_batch = is_glanced_at;
    bool has_rule = source->description->only_class || source->description->except_class;
    reader->start = scan_add_column(scan, "start");
    reader->end = scan_add_column(scan, "end");
    reader->class = scan_add_column(scan, source->kind == KIND_NVTX ? "eventType"
                                          : has_rule                ? "eventClass"
                                                                    : NULL);
    reader->place[PLACE_OWNER] =
        scan_add_column(scan, reader->finds_tracks ? "globalTid|globalPid" : NULL);
    reader->correlation = scan_add_column(scan, asked->follows_ids ? "correlationId" : NULL);
    if (reader->finds_tracks)
        plan_tracks(reader);
    if (asked->name_starts)
        test_known_names(reader);
    plan_gathering(reader);
    return reader;
}

void span_reader_destroy(struct span_reader *reader)
{
    for (struct span_worker *worker = reader->workers; worker < reader->workers + MAX_WORKERS;
         worker++) {
        keys_deinit(&worker->places);
        g_free(worker->rows);
        g_free(worker->row_places);
        g_free(worker->styles);
        g_free(worker->scratch);
    }
    keys_deinit(&reader->places);
    argument_reader_deinit(&reader->arguments);
    g_free(reader->may_match);
    g_clear_pointer(&reader->labels, g_array_unref);
    pthread_mutex_destroy(&reader->lock);
    gather_deinit(&reader->gather);
    g_free(reader);
}
