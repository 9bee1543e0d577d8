#include "source/nsysrep/events.h"

#include "base/memory.h"
#include "base/parallel.h"
#include "source/nsysrep/decoder.h"

#include <pthread.h>

enum { SAMPLES = 8, LONG_REPORT_FRAMES = 16 * SAMPLES };

struct pass {
    struct nsysrep *file;
    struct scan *const *scans;
    size_t scan_count;

    struct decoder *decoders[MAX_WORKERS];

    /* The export numbers samples and stacks through the whole file, so frames take turns. */
    pthread_mutex_t lock;
    pthread_cond_t turn_changed;
    size_t turn;
    uint64_t serials[EVENT_KIND_COUNT];
};

/** Serial numbers count through the whole file, so their reader needs each frame with one. */
static bool needs_frame(const struct nsysrep *file, const struct rows *rows, size_t index)
{
    struct frame_contents frame = file->frames[index];
    uint32_t kind = KIND_BIT(rows->map->kind);
    return (rows->reads_serial && frame.numbered & kind) ||
           ((rows->map->is_stack ? frame.numbered : frame.kinds) & kind &&
            scan_needs_batch(rows->scan, index));
}

/** True if an earlier pass has shown that no scan needs it. */
static bool can_skip_frame(const struct decoder *decoder, size_t index)
{
    bool is_needed = !decoder->file->has_census;
    for (size_t i = 0; !is_needed && i < decoder->row_count; i++)
        is_needed = needs_frame(decoder->file, &decoder->rows[i], index);
    return !is_needed;
}

/** Leaves the rows in the decoder's batches. */
static bool decode_frame(struct pass *pass, struct decoder *decoder, size_t index, GError **error)
{
    const struct nsysrep *file = pass->file;
    memset(decoder->serials, 0, sizeof decoder->serials);
    if (can_skip_frame(decoder, index))
        return true;
    if (!decoder_read(decoder, &file->container.event_frames[index], error))
        return false;
    if (!file->has_census)
        file->frames[index] = decoder->contents;
    return true;
}

static bool reads_serials(const struct decoder *decoder)
{
    for (size_t i = 0; i < decoder->row_count; i++)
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

static struct decoder *decoder_of(struct pass *pass, unsigned worker)
{
    if (!pass->decoders[worker])
        pass->decoders[worker] = decoder_create(pass->file, pass->scans, pass->scan_count);
    return pass->decoders[worker];
}

static bool scan_frame(void *context, unsigned worker, size_t index, GError **error)
{
    struct pass *pass = context;
    struct decoder *decoder = decoder_of(pass, worker);
    bool ok = decode_frame(pass, decoder, index, error);
    if (reads_serials(decoder))
        continue_serials(pass, decoder, index);
    for (size_t i = 0; ok && i < pass->scan_count; i++) {
        decoder->rows[i].batch.sequence = index;
        ok = rows_flush(&decoder->rows[i], worker, error);
    }
    pass->file->base.input->progress->done++;
    return ok;
}

static size_t sampled_frame(const struct container *container, size_t sample)
{
    return container->event_frame_count * (2 * sample + 1) / (2 * SAMPLES);
}

/** Only counts the frame's rows. Damage is left for the pass. */
static bool sample_frame(void *context, unsigned worker, size_t sample,
                         GError **error G_GNUC_UNUSED)
{
    struct pass *pass = context;
    struct decoder *decoder = decoder_of(pass, worker);
    decode_frame(pass, decoder, sampled_frame(&pass->file->container, sample), NULL);
    decoder->census = (struct event_census){0};
    pthread_mutex_lock(&pass->lock);
    for (struct rows *rows = decoder->rows; rows < decoder->rows + decoder->row_count; rows++) {
        rows->scan->expected_rows += rows->batch.count;
        rows_clear(rows);
    }
    pthread_mutex_unlock(&pass->lock);
    return true;
}

/** Lets the consumers of a long file size their arrays once. */
static void estimate_rows(struct pass *pass)
{
    const struct container *container = &pass->file->container;
    double bytes = 0, sampled_bytes = 0;
    for (size_t i = 0; i < container->event_frame_count; i++)
        bytes += container->event_frames[i].unpacked_size;
    for (size_t sample = 0; sample < SAMPLES; sample++)
        sampled_bytes += container->event_frames[sampled_frame(container, sample)].unpacked_size;
    parallel_for(SAMPLES, sample_frame, pass, NULL);
    for (size_t i = 0; i < pass->scan_count; i++) {
        /* Room that stays untouched costs nothing, so err on the high side. */
        double rows_per_byte = 1.5 * pass->scans[i]->expected_rows / sampled_bytes;
        pass->scans[i]->expected_rows = MIN(rows_per_byte, 1) * bytes;
    }
}

bool events_scan(struct nsysrep *file, struct scan *const *scans, size_t count, GError **error)
{
    struct pass pass = {file, scans, count, .lock = PTHREAD_MUTEX_INITIALIZER,
                        .turn_changed = PTHREAD_COND_INITIALIZER};
    if (!count && file->has_census)
        return true;
    size_t frames = file->container.event_frame_count;
    if (!file->frames)
        file->frames = g_new0(struct frame_contents, frames);
    file->base.input->progress->done = 0;
    file->base.input->progress->total = frames;

    if (frames >= LONG_REPORT_FRAMES)
        estimate_rows(&pass);
    bool ok = parallel_for(frames, scan_frame, &pass, error);
    for (size_t i = 0; i < MAX_WORKERS; i++) {
        if (!pass.decoders[i])
            continue;
        if (ok && !file->has_census)
            census_merge(&file->census, &pass.decoders[i]->census);
        decoder_destroy(pass.decoders[i]);
    }
    file->has_census |= ok;
    if (frames >= LONG_REPORT_FRAMES)
        return_freed_memory();
    pthread_cond_destroy(&pass.turn_changed);
    pthread_mutex_destroy(&pass.lock);
    return ok;
}
