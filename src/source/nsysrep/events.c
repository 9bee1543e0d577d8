#include "source/nsysrep/events.h"

#include "base/parallel.h"
#include "source/nsysrep/shape.h"

#include <pthread.h>

enum { BATCH_EVENT = 1, BATCH_GENERIC_EVENT = 2 };

/** The field of an event that holds its payload, which also tells the payload's shape. */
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
    PAYLOAD_END,
};

#define KIND_BIT(kind) (UINT32_C(1) << (kind))
G_STATIC_ASSERT(EVENT_KIND_COUNT <= 32);

enum { CALL_CLASS = 6, CALL_STACK = 15 };

static const uint8_t kind_of_payload[PAYLOAD_END] = {
    [PAYLOAD_NVTX] = EVENT_NVTX,
    [PAYLOAD_SAMPLE] = EVENT_SAMPLE,
    [PAYLOAD_SCHEDULING] = EVENT_SCHEDULING,
    [PAYLOAD_MAPPING] = EVENT_UNEXPORTED,
    [PAYLOAD_DIAGNOSTIC] = EVENT_DIAGNOSTIC,
    [PAYLOAD_PROCESS] = EVENT_PROCESS,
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
    [31 ... 32] = EVENT_OS_CALL,    /* the start and end of tracing, which the export keeps */
    [68 ... 69] = EVENT_UNEXPORTED, /* the start and end of CUDA call stack tracing */
    [77] = EVENT_GRAPH_NODE,
    [94 ... 95] = EVENT_GRAPH,
    [102] = EVENT_UNEXPORTED, /* just-in-time compilation */
    [103] = EVENT_CUDA_OVERHEAD,
};

/* Learning a shape costs more than parsing, so one that is in use is not given up at once. */
enum { MISSES_BEFORE_LEARNING = 4 };

struct event {
    uint64_t type;
    enum payload payload;
    struct protobuf fields;
};

/** What one thread needs. */
struct decoder {
    struct frame_buffer buffer;
    const struct frame *frame;
    struct record outer, inner;
    struct rows *rows;                  /* one for each scan, ordered by kind */
    size_t first[EVENT_KIND_COUNT + 1]; /* of each kind, in `rows` */
    uint64_t serials[EVENT_KIND_COUNT]; /* given out in this frame */
    uint32_t kinds;                     /* seen in this frame */
    struct census census;
    struct shape shapes[SHAPE_COUNT];
};

struct pass {
    struct report *report;
    struct scan *const *scans;
    size_t scan_count;
    uint32_t wanted_kinds;
    struct decoder *decoders[MAX_WORKERS];

    /* The export numbers samples and stacks through the whole file, so frames take turns. */
    pthread_mutex_t lock;
    pthread_cond_t turn_changed;
    size_t turn;
    uint64_t serials[EVENT_KIND_COUNT];
};

static struct decoder *decoder_create(const struct pass *pass)
{
    struct decoder *decoder = g_new0(struct decoder, 1);
    decoder->rows = g_new(struct rows, MAX(pass->scan_count, 1));
    size_t count = 0;
    for (enum event_kind kind = 0; kind < EVENT_KIND_COUNT; kind++) {
        for (size_t i = 0; i < pass->scan_count; i++) {
            const struct table_map *map = report_map(pass->report, pass->scans[i]->table);
            if (map->kind == kind)
                rows_init(&decoder->rows[count++], map, pass->scans[i], &decoder->outer,
                          &decoder->inner);
        }
        decoder->first[kind + 1] = count;
    }
    return decoder;
}

static void decoder_destroy(struct decoder *decoder)
{
    for (size_t i = 0; i < decoder->first[EVENT_KIND_COUNT]; i++)
        rows_deinit(&decoder->rows[i]);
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
    bool is_numbered = kind == EVENT_SAMPLE || (kind == EVENT_OS_CALL && outer->type[CALL_STACK]);
    record_set_integer(outer, SLOT_SERIAL, is_numbered ? ++decoder->serials[kind] : 0);

    for (size_t i = decoder->first[kind]; i < decoder->first[kind + 1]; i++) {
        struct rows *rows = &decoder->rows[i];
        if (rows->map->is_stack) {
            if (is_numbered && !add_stack(decoder, rows, event, error))
                return false;
            continue;
        }
        if (rows->reads_inner &&
            !record_parse(&decoder->inner, record_bytes(outer, rows->map->inner)))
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

static void learn_shape(struct decoder *decoder, struct shape *shape, struct protobuf envelope,
                        enum payload payload, enum event_kind kind)
{
    size_t first = decoder->first[kind], count = decoder->first[kind + 1] - first;
    shape_learn(shape, envelope, payload, CALL_CLASS, &decoder->rows[first], count);
    shape->is_call = payload == PAYLOAD_CALL;
    if (shape->is_call && (shape->watched.type != VALUE_INTEGER || shape->watched.size != 1))
        shape->size = 0;
    shape->kind = kind;
    shape->misses = 0;
}

/** `shape` is the one that the event did not match, if it is of a size to have one. */
__attribute__((noinline)) static bool parse_event(const struct pass *pass, struct decoder *decoder,
                                                  const uint8_t *bytes, size_t size,
                                                  struct shape *shape, GError **error)
{
    struct event event;
    if (!open_envelope(protobuf_over(bytes, size), &event) ||
        !record_parse(&decoder->outer, event.fields))
        return malformed(decoder, error);
    enum event_kind kind = classify(event.payload, &decoder->outer);
    if (!pass->report->has_table[kind]) {
        count_unused(decoder, kind, &event);
        return true;
    }
    decoder->kinds |= KIND_BIT(kind);
    if (!add_event(decoder, kind, event.fields, error))
        return false;
    if (shape && !record_integer(&decoder->outer, SLOT_SERIAL) &&
        ++shape->misses == MISSES_BEFORE_LEARNING)
        learn_shape(decoder, shape, protobuf_over(bytes, size), event.payload, kind);
    return true;
}

static bool decode_event(const struct pass *pass, struct decoder *decoder, const uint8_t *bytes,
                         size_t size, GError **error)
{
    if (size < SHAPE_MIN_SIZE || size > SHAPE_MAX_SIZE)
        return parse_event(pass, decoder, bytes, size, NULL, error);
    struct shape *shape = &decoder->shapes[shape_index(bytes, size)];
    if (!shape_matches(shape, bytes, size) ||
        (shape->is_call && kind_of_class[bytes[shape->watched.offset]] != shape->kind))
        return parse_event(pass, decoder, bytes, size, shape, error);
    size_t first = decoder->first[shape->kind], count = decoder->first[shape->kind + 1] - first;
    decoder->kinds |= KIND_BIT(shape->kind);
    shape->misses = 0;
    return shape_add(shape, bytes, &decoder->rows[first], count, error);
}

static bool decode_generic_event(const struct pass *pass, struct decoder *decoder,
                                 struct protobuf event, GError **error)
{
    enum { TYPE = 1, TIME = 2, DATA = 3 };
    decoder->kinds |= KIND_BIT(EVENT_GPU_METRICS);
    const struct record *record = &decoder->inner;
    if (!record_parse(&decoder->inner, event))
        return malformed(decoder, error);
    const struct metric_layout *layout =
        metric_layouts_find(&pass->report->metrics, record_integer(record, TYPE));
    struct protobuf sample = record_bytes(record, DATA);
    if (!layout) {
        decoder->census.generic++;
        return true;
    }
    if (protobuf_size(sample) < layout->sample_size)
        return frame_fail(decoder->frame, "holds a GPU metric sample that is too short", error);
    for (size_t i = decoder->first[EVENT_GPU_METRICS]; i < decoder->first[EVENT_GPU_METRICS + 1];
         i++)
        if (!metrics_add_sample(layout, record_integer(record, TIME), sample, &decoder->rows[i],
                                error))
            return false;
    return true;
}

static bool decode_frame(struct pass *pass, struct decoder *decoder, size_t index, GError **error)
{
    const struct report *report = pass->report;
    decoder->frame = &report->container.event_frames[index];
    decoder->kinds = 0;
    memset(decoder->serials, 0, sizeof decoder->serials);
    if (report->has_census && !(report->frame_kinds[index] & pass->wanted_kinds))
        return true;

    struct protobuf read;
    if (!container_read(&report->container, decoder->frame, &decoder->buffer, &read, error))
        return false;
    struct protobuf batch = read; /* a copy that can stay in registers */
    for (struct protobuf_field field; protobuf_next(&batch, &field);) {
        if (field.number == BATCH_EVENT &&
            !decode_event(pass, decoder, field.bytes.at, protobuf_size(field.bytes), error))
            return false;
        if (field.number == BATCH_GENERIC_EVENT &&
            !decode_generic_event(pass, decoder, field.bytes, error))
            return false;
    }
    if (!report->has_census)
        report->frame_kinds[index] = decoder->kinds;
    return !batch.is_damaged || malformed(decoder, error);
}

static bool reads_serials(const struct decoder *decoder)
{
    for (size_t i = 0; i < decoder->first[EVENT_KIND_COUNT]; i++)
        if (decoder->rows[i].reads_serial)
            return true;
    return false;
}

/**
 * Frames start in order and every started frame takes its turn, even one that failed, so the wait
 * always ends.
 */
static void continue_serials(struct pass *pass, struct decoder *decoder, size_t index)
{
    uint64_t offsets[EVENT_KIND_COUNT];
    pthread_mutex_lock(&pass->lock);
    while (pass->turn != index)
        pthread_cond_wait(&pass->turn_changed, &pass->lock);
    for (size_t kind = 0; kind < EVENT_KIND_COUNT; kind++) {
        offsets[kind] = pass->serials[kind];
        pass->serials[kind] += decoder->serials[kind];
    }
    pass->turn++;
    pthread_cond_broadcast(&pass->turn_changed);
    pthread_mutex_unlock(&pass->lock);

    for (size_t i = 0; i < pass->scan_count; i++)
        rows_offset_serials(&decoder->rows[i], offsets[decoder->rows[i].map->kind]);
}

static bool scan_frame(void *context, unsigned worker, size_t index, GError **error)
{
    struct pass *pass = context;
    if (!pass->decoders[worker])
        pass->decoders[worker] = decoder_create(pass);
    struct decoder *decoder = pass->decoders[worker];
    bool ok = decode_frame(pass, decoder, index, error);
    if (reads_serials(decoder))
        continue_serials(pass, decoder, index);
    for (size_t i = 0; ok && i < pass->scan_count; i++) {
        decoder->rows[i].batch.sequence = index;
        ok = rows_flush(&decoder->rows[i], worker, error);
    }
    pass->report->base.input->progress->done++;
    return ok;
}

/** Lets the consumers of a long report size their arrays once. Damage is left for the pass. */
static void estimate_rows(struct pass *pass)
{
    enum { SAMPLES = 8, MIN_FRAMES = 16 * SAMPLES };
    const struct container *container = &pass->report->container;
    size_t frames = container->event_frame_count;
    if (frames < MIN_FRAMES)
        return;
    double bytes = 0, sampled_bytes = 0;
    for (size_t i = 0; i < frames; i++)
        bytes += container->event_frames[i].unpacked_size;

    struct decoder *decoder = pass->decoders[0] = decoder_create(pass);
    for (size_t sample = 0; sample < SAMPLES; sample++) {
        size_t index = frames * (2 * sample + 1) / (2 * SAMPLES);
        decode_frame(pass, decoder, index, NULL);
        sampled_bytes += container->event_frames[index].unpacked_size;
        for (struct rows *rows = decoder->rows; rows < decoder->rows + pass->scan_count; rows++) {
            rows->scan->expected_rows += rows->batch.count;
            rows->batch.count = 0;
        }
    }
    decoder->census = (struct census){0};
    for (size_t i = 0; i < pass->scan_count; i++) {
        /* Room that stays untouched costs nothing, so err on the high side. */
        double rows_per_byte = 1.5 * pass->scans[i]->expected_rows / sampled_bytes;
        pass->scans[i]->expected_rows = MIN(rows_per_byte, 1) * bytes;
    }
}

bool events_scan(struct report *report, struct scan *const *scans, size_t count, GError **error)
{
    if (count == 0 && report->has_census)
        return true;
    struct pass pass = {report, scans, count, .lock = PTHREAD_MUTEX_INITIALIZER,
                        .turn_changed = PTHREAD_COND_INITIALIZER};
    for (size_t i = 0; i < count; i++)
        pass.wanted_kinds |= KIND_BIT(report_map(report, scans[i]->table)->kind);
    size_t frames = report->container.event_frame_count;
    if (!report->frame_kinds)
        report->frame_kinds = g_new0(uint32_t, frames);
    report->base.input->progress->done = 0;
    report->base.input->progress->total = frames;

    estimate_rows(&pass);
    bool ok = parallel_for(frames, scan_frame, &pass, error);
    for (size_t i = 0; i < MAX_WORKERS; i++) {
        if (!pass.decoders[i])
            continue;
        if (ok && !report->has_census)
            census_merge(&report->census, &pass.decoders[i]->census);
        decoder_destroy(pass.decoders[i]);
    }
    report->has_census |= ok;
    pthread_cond_destroy(&pass.turn_changed);
    pthread_mutex_destroy(&pass.lock);
    return ok;
}
