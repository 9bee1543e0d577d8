#include "source/nsysrep/decoder.h"

#include "source/nsysrep/metrics.h"

/** The field of an event that holds its payload, which also tells the payload's fields. */
enum payload {
    PAYLOAD_FIRST = 100,
    PAYLOAD_NVTX = 102,
    PAYLOAD_SAMPLE = 104,
    PAYLOAD_SCHEDULING = 106,
    PAYLOAD_GPU = 107,
    PAYLOAD_CALL = 108,
    PAYLOAD_MAPPING = 109,
    PAYLOAD_DIAGNOSTIC = 110,
    PAYLOAD_PROCESS = 113,
    PAYLOAD_CONTEXT_SWITCH = 114,
    PAYLOAD_MEMORY_USAGE = 123,
    PAYLOAD_MEMORY_POOL = 129,
    PAYLOAD_END,
};

enum { CALL_CLASS = 6, CALL_STACK = 15 };

static const uint8_t kind_of_payload[PAYLOAD_END] = {
    [PAYLOAD_NVTX] = EVENT_NVTX,
    [PAYLOAD_SAMPLE] = EVENT_SAMPLE,
    [PAYLOAD_SCHEDULING] = EVENT_SCHEDULING,
    [PAYLOAD_MAPPING] = EVENT_UNEXPORTED,
    [PAYLOAD_DIAGNOSTIC] = EVENT_DIAGNOSTIC,
    [PAYLOAD_PROCESS] = EVENT_PROCESS,
    [PAYLOAD_CONTEXT_SWITCH] = EVENT_CONTEXT_SWITCH,
    [PAYLOAD_MEMORY_USAGE] = EVENT_MEMORY_USAGE,
    [PAYLOAD_MEMORY_POOL] = EVENT_MEMORY_POOL,
};

/** By the field of GPU work that holds its details, from GPU_FIRST_DETAIL. */
static const uint8_t kind_of_detail[] = {
    EVENT_KERNEL, EVENT_MEMCPY,     EVENT_MEMSET,       EVENT_UNDECODED,
    EVENT_SYNC,   EVENT_CUDA_EVENT, EVENT_GRAPH_LAUNCH,
};
enum { GPU_FIRST_DETAIL = 101 };

static const uint8_t kind_of_class[CENSUS_NUMBERS] = {
    [0 ... 1] = EVENT_CUDA_CALL,
    [2] = EVENT_GL_CALL,
    [3] = EVENT_PROFILER_OVERHEAD,
    [5] = EVENT_GL_WORKLOAD,
    [6 ... 12] = EVENT_UNEXPORTED, /* the start and end of NVTX, OpenGL and CUDA tracing */
    [18] = EVENT_UNEXPORTED,       /* vertical sync */
    [27] = EVENT_OS_CALL,
    [28] = EVENT_CUDNN_CALL,
    [29] = EVENT_CUBLAS_CALL,
    [31 ... 32] = EVENT_OS_CALL, /* the start and end of tracing, which the export keeps */
    [48] = EVENT_OPENACC,
    [67] = EVENT_CUDA_CALL,         /* a call once more, with its stack */
    [68 ... 69] = EVENT_UNEXPORTED, /* the start and end of CUDA call stack tracing */
    [77] = EVENT_GRAPH_NODE,
    [83] = EVENT_ENCODER_CALL,
    [86] = EVENT_DECODER_CALL,
    [89] = EVENT_JPEG_CALL,
    [94 ... 95] = EVENT_GRAPH,
    [102] = EVENT_UNEXPORTED, /* just-in-time compilation */
    [103] = EVENT_CUDA_OVERHEAD,
};

struct event {
    uint64_t type;
    enum payload payload;
    struct protobuf fields;
};

struct decoder *decoder_create(const struct nsysrep *file, struct scan *const *scans, size_t count)
{
    struct decoder *decoder = g_new0(struct decoder, 1);
    decoder->file = file;
    decoder->rows = g_new(struct rows, MAX(count, 1));
    decoder->shapes = shapes_create();
    for (enum event_kind kind = 0; kind < EVENT_KIND_COUNT; kind++) {
        struct queue *queue = &decoder->queues[kind];
        queue->rows = &decoder->rows[decoder->row_count];
        for (size_t i = 0; i < count; i++) {
            const struct table_map *map = nsysrep_map(file, scans[i]->table);
            if (map->kind == kind)
                rows_init(&queue->rows[queue->row_count++], map, scans[i], &decoder->outer,
                          &decoder->inner);
        }
        decoder->row_count += queue->row_count;
    }
    return decoder;
}

void decoder_destroy(struct decoder *decoder)
{
    for (size_t i = 0; i < decoder->row_count; i++)
        rows_deinit(&decoder->rows[i]);
    shapes_destroy(decoder->shapes);
    frame_buffer_deinit(&decoder->buffer);
    g_free(decoder->rows);
    g_free(decoder);
}

static bool malformed(const struct decoder *decoder, GError **error)
{
    return frame_fail(decoder->frame, MALFORMED, error);
}

static unsigned class_of(const struct record *call)
{
    return MIN(record_integer(call, CALL_CLASS), CENSUS_NUMBERS - 1);
}

static enum event_kind classify(enum payload payload, const struct record *record)
{
    if (payload == PAYLOAD_CALL)
        return kind_of_class[class_of(record)];
    if (payload == PAYLOAD_GPU)
        for (size_t i = 0; i < sizeof kind_of_detail; i++)
            if (record->type[GPU_FIRST_DETAIL + i])
                return kind_of_detail[i];
    return kind_of_payload[payload];
}

static void count_unused(struct decoder *decoder, enum event_kind kind, const struct event *event)
{
    if (kind != EVENT_UNDECODED)
        decoder->census.unexported++;
    else if (event->payload == PAYLOAD_CALL)
        decoder->census.by_class[class_of(&decoder->outer)]++;
    else
        decoder->census.by_type[MIN(event->type, CENSUS_NUMBERS - 1)]++;
}

static bool add_stack(struct decoder *decoder, struct rows *rows, struct protobuf event,
                      GError **error)
{
    uint64_t depth = 0;
    for (struct protobuf frame; protobuf_next_child(&event, rows->map->inner, &frame); depth++) {
        record_set_integer(&decoder->outer, SLOT_INDEX, depth);
        if (!record_parse(&decoder->inner, frame))
            return malformed(decoder, error);
        if (!rows_add(rows, error))
            return false;
    }
    return true;
}

static bool add_event(struct decoder *decoder, enum event_kind kind, struct protobuf event,
                      GError **error)
{
    struct record *outer = &decoder->outer;
    struct queue *queue = &decoder->queues[kind];
    bool is_numbered =
        (kind == EVENT_SAMPLE && queue->row_count) ||
        ((kind == EVENT_OS_CALL || kind == EVENT_CUDA_CALL) && outer->type[CALL_STACK]);
    record_set_integer(outer, SLOT_SERIAL, is_numbered ? ++decoder->serials[kind] : 0);
    if (is_numbered) {
        record_set_integer(outer, SLOT_SERIAL_OR_NULL, decoder->serials[kind]);
        decoder->contents.numbered |= KIND_BIT(kind);
    }

    if (!queue_drain(queue, error))
        return false;
    for (struct rows *rows = queue->rows; rows < queue->rows + queue->row_count; rows++) {
        if (rows->map->is_stack) {
            if (is_numbered && !add_stack(decoder, rows, event, error))
                return false;
            continue;
        }
        if (rows->inner_fields &&
            !record_parse_some(&decoder->inner, record_bytes(outer, rows->map->inner),
                               rows->inner_fields))
            return malformed(decoder, error);
        if (!rows_add(rows, error))
            return false;
    }
    return true;
}

static bool open_envelope(struct protobuf envelope, struct event *event)
{
    *event = (struct event){.payload = PAYLOAD_FIRST};
    for (struct protobuf_field field; protobuf_next(&envelope, &field);) {
        if (field.number == 1) {
            event->type = field.value;
        } else if (field.number >= PAYLOAD_FIRST && field.number < PAYLOAD_END) {
            event->payload = field.number;
            event->fields = field.bytes;
        }
    }
    return !envelope.is_damaged;
}

/** False if the envelope alone tells the kind, and no scan wants it. */
static bool needs_fields(const struct decoder *decoder, enum payload payload)
{
    return payload == PAYLOAD_CALL || payload == PAYLOAD_GPU ||
           decoder->queues[kind_of_payload[payload]].row_count;
}

/** `framed` is `envelope` with its tag and length. */
static bool parse_event(struct decoder *decoder, struct protobuf framed, struct protobuf envelope,
                        GError **error)
{
    struct event event;
    if (!open_envelope(envelope, &event))
        return malformed(decoder, error);
    bool is_read = needs_fields(decoder, event.payload);
    if (!record_parse(&decoder->outer, is_read ? event.fields : (struct protobuf){0}))
        return malformed(decoder, error);
    enum event_kind kind = classify(event.payload, &decoder->outer);
    if (!decoder->file->has_table[kind]) {
        count_unused(decoder, kind, &event);
        return true;
    }
    decoder->contents.kinds |= KIND_BIT(kind);
    if (!add_event(decoder, kind, event.fields, error))
        return false;
    /* A shape has no slots for the payloads with high numbers, which are the rare ones. */
    if (record_integer(&decoder->outer, SLOT_SERIAL) ||
        (is_read && (int)event.payload >= SLOT_COMPUTED))
        return true;
    struct example example = {framed, is_read ? event.payload : SLOT_NULL,
                              event.payload == PAYLOAD_CALL ? CALL_CLASS : SLOT_NULL};
    shapes_learn(decoder->shapes, &example, &decoder->queues[kind]);
    return true;
}

static bool decode_generic_event(struct decoder *decoder, struct protobuf event, GError **error)
{
    enum { TYPE = 1, TIME = 2, DATA = 3 };
    decoder->contents.kinds |= KIND_BIT(EVENT_GPU_METRICS);
    uint64_t type = 0, time = 0;
    struct protobuf sample = {0};
    for (struct protobuf_field field; protobuf_next(&event, &field);) {
        type = field.number == TYPE && field.wire == PROTOBUF_VARINT ? field.value : type;
        time = field.number == TIME && field.wire == PROTOBUF_VARINT ? field.value : time;
        sample = field.number == DATA && field.wire == PROTOBUF_BYTES ? field.bytes : sample;
    }
    if (event.is_damaged)
        return malformed(decoder, error);
    if (!decoder->layout || decoder->layout->type_id != type)
        decoder->layout = metric_layouts_find(&decoder->file->metrics, type);
    const struct metric_layout *layout = decoder->layout;
    if (!layout) {
        if (metric_layouts_explain(&decoder->file->metrics, type))
            decoder->census.metric_notes++;
        else
            decoder->census.generic++;
        return true;
    }
    if (protobuf_size(sample) < layout->sample_size)
        return frame_fail(decoder->frame, "holds a GPU metric sample that is too short", error);
    const struct queue *queue = &decoder->queues[EVENT_GPU_METRICS];
    for (size_t i = 0; i < queue->row_count; i++)
        if (!metrics_add_sample(&decoder->file->metrics, layout, time, sample, &queue->rows[i],
                                error))
            return false;
    return true;
}

static bool decode_events(struct decoder *decoder, struct protobuf events, GError **error)
{
    while (shapes_take(decoder->shapes, &events, error)) {
        const uint8_t *start = events.at;
        struct protobuf_field field;
        if (!protobuf_next(&events, &field))
            return !events.is_damaged || malformed(decoder, error);
        struct protobuf framed = {start, events.at};
        if (field.number == FRAME_EVENT && !parse_event(decoder, framed, field.bytes, error))
            return false;
        if (field.number == FRAME_GENERIC_EVENT &&
            !decode_generic_event(decoder, field.bytes, error))
            return false;
    }
    return false;
}

bool decoder_read(struct decoder *decoder, const struct frame *frame, GError **error)
{
    decoder->frame = frame;
    decoder->contents = (struct frame_contents){0};
    shapes_make_room(decoder->shapes);
    struct protobuf events;
    bool ok = container_read(&decoder->file->container, frame, &decoder->buffer, &events, error) &&
              decode_events(decoder, events, error);
    for (enum event_kind kind = 0; kind < EVENT_KIND_COUNT; kind++) {
        decoder->contents.kinds |= decoder->queues[kind].count ? KIND_BIT(kind) : 0;
        ok = ok && queue_drain(&decoder->queues[kind], error);
        decoder->queues[kind].count = 0;
    }
    /* Every sample has a number, although a pass that skips them gives out none. */
    decoder->contents.numbered |= decoder->contents.kinds & KIND_BIT(EVENT_SAMPLE);
    return ok;
}
