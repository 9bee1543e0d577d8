#include "import/nsys/span_reader.h"

#include "import/nsys/values.h"

static void plan_spans(struct span_reader *reader)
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

    gather_add_column(&reader->gather, sizeof(int64_t));
    gather_add_column(&reader->gather, sizeof(int64_t));
    gather_add_column(&reader->gather, sizeof(uint32_t));
    gather_add_column(&reader->gather, sizeof(uint32_t));
}

struct span_reader *span_reader_create(struct importer *importer, const struct span_source *source)
{
    const struct spans *spans = trace_kind(importer->trace, source->kind);
    struct span_reader *reader = g_new0(struct span_reader, 1);
    struct scan *scan = &reader->scan;
    reader->importer = importer;
    reader->source = *source;
    reader->makes_spans = spans->is_wanted && !spans->is_loaded;
    reader->attributes = spans->wanted_attributes;
    *scan = (struct scan){.table = source->table,
                          .consume = span_reader_consume,
                          .context = reader,
                          .takes_uniform = true};
    gather_init(&reader->gather);
    reader->gather.source_rows = source->first_row;
    pthread_mutex_init(&reader->lock, NULL);
    reader->places = (struct keys){PLACE_WIDTH};
    reader->domains = (struct keys){2, sizeof(uint32_t)};
    for (size_t i = 0; i < MAX_WORKERS; i++)
        reader->workers[i].places = (struct keys){PLACE_WIDTH, sizeof(uint32_t)};

    bool has_rule = source->description->only_class || source->description->except_class;
    bool is_narrowed = spans->is_wanted && importer->trace->horizon.is_set;
    reader->start = scan_add_column(scan, "start");
    reader->end = scan_add_column(scan, "end");
    reader->class = scan_add_column(scan, source->kind == KIND_NVTX ? "eventType"
                                          : has_rule                ? "eventClass"
                                                                    : NULL);
    reader->place[PLACE_OWNER] =
        scan_add_column(scan, spans->is_wanted ? "globalTid|globalPid" : NULL);
    reader->correlation = scan_add_column(scan, is_narrowed ? "correlationId" : NULL);
    if (reader->makes_spans)
        plan_spans(reader);
    for (int attribute = 0; attribute < ATTRIBUTES; attribute++) {
        if (!(reader->attributes & BIT(attribute)))
            continue;
        reader->attribute[attribute] = scan_add_column(scan, attribute_columns[attribute].names);
        size_t column = gather_add_column(&reader->gather, sizeof(int64_t));
        if (attribute == ATTR_ROW)
            reader->gather.row_column = (int)column;
    }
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
    keys_deinit(&reader->domains);
    g_clear_pointer(&reader->labels, g_array_unref);
    pthread_mutex_destroy(&reader->lock);
    gather_deinit(&reader->gather);
    g_free(reader);
}
