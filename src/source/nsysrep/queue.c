#include "source/nsysrep/queue.h"

#include "base/vectors.h"

/* Rows are read LANES at a time, so the queue and the batches are padded to a multiple of it. */
enum { LANES = 4 };
G_STATIC_ASSERT(QUEUE_SIZE % LANES == 0);

typedef uint64_t words __attribute__((vector_size(8 * LANES)));
typedef uint32_t halves __attribute__((vector_size(sizeof(words))));
typedef uint16_t quarters __attribute__((vector_size(sizeof(words))));

/** One cell of every queued event, and the part of a batch's column that it goes to. */
struct strip {
    const struct queue *queue;
    size_t count, cell;
    struct batch_column out;
};

static inline const struct field_place *place_at(struct strip strip, size_t row)
{
    return &strip.queue->shapes[row]->cells[strip.cell];
}

static inline const uint8_t *bytes_at(struct strip strip, size_t row)
{
    return strip.queue->events[row] + place_at(strip, row)->offset;
}

static inline uint64_t word_at(struct strip strip, size_t row)
{
    uint64_t word;
    memcpy(&word, bytes_at(strip, row), sizeof word);
    return GUINT64_FROM_LE(word);
}

/**
 * Cuts each word after its first varint, and joins the 7-bit groups in pairs, fours and eights.
 * Each step raises the lower part until it meets the upper one, and then lowers both.
 */
static inline void read_varints(struct strip strip)
{
    const uint64_t groups = 0x7f7f7f7f7f7f7f7f;
    const quarters raise_pairs = (quarters)((words){0} + 0x0001000400010004);
    const halves raise_fours = (halves)((words){0} + 4);
    for (size_t row = 0; row < strip.count; row += LANES) {
        words bits = {word_at(strip, row), word_at(strip, row + 1), word_at(strip, row + 2),
                      word_at(strip, row + 3)};
        bits &= groups & ~((bits | groups) + 1);
        bits = (bits + (bits & 0x00ff00ff00ff00ff)) >> 1;
        bits = (words)((quarters)bits * raise_pairs) >> 2;
        bits = (words)((halves)bits << raise_fours) >> 4;
        memcpy(&strip.out.value[row], &bits, sizeof bits);
    }
}

static inline void read_mixed(struct strip strip)
{
    read_varints(strip);
    for (size_t row = 0; row < strip.count; row++) {
        const struct field_place *place = place_at(strip, row);
        uint8_t type = place->type, size = place->size;
        union value text = {.bytes = (const char *)bytes_at(strip, row)};
        union value number = {size ? strip.out.value[row].integer : 0};
        strip.out.value[row] = type == VALUE_TEXT ? text : number;
        strip.out.size[row] = size;
        strip.out.type[row] = type;
    }
}

WITH_WIDE_VECTORS static void read_columns(const struct queue *queue)
{
    uint64_t always_varint = UINT64_MAX, always_null = UINT64_MAX;
    for (size_t row = 0; row < queue->count; row++) {
        always_varint &= queue->shapes[row]->varint_cells;
        always_null &= queue->shapes[row]->null_cells;
    }

    struct strip strip = {queue, queue->count};
    for (struct rows *rows = queue->rows; rows < queue->rows + queue->row_count; rows++) {
        if (rows->map->is_stack)
            continue;
        struct batch *batch = &rows->batch;
        for (size_t i = 0; i < batch->column_count; i++, strip.cell++) {
            const struct batch_column *column = &batch->columns[i];
            strip.out =
                (struct batch_column){column->type + batch->count, column->value + batch->count,
                                      column->size + batch->count};
            if (always_null >> strip.cell & 1) {
                memset(strip.out.value, 0, strip.count * sizeof *strip.out.value);
                memset(strip.out.type, VALUE_NULL, strip.count);
            } else if (always_varint >> strip.cell & 1) {
                read_varints(strip);
                memset(strip.out.type, VALUE_INTEGER, strip.count);
            } else {
                read_mixed(strip);
            }
        }
        batch->count += queue->count;
    }
}

bool queue_drain(struct queue *queue, GError **error)
{
    if (!queue->count)
        return true;
    size_t padded = queue->count;
    for (; padded % LANES; padded++) {
        queue->events[padded] = queue->events[0];
        queue->shapes[padded] = queue->shapes[0];
    }
    for (struct rows *rows = queue->rows; rows < queue->rows + queue->row_count; rows++)
        while (rows->batch.capacity - rows->batch.count < padded)
            if (!rows_grow(rows, error))
                return false;
    read_columns(queue);
    queue->count = 0;
    return true;
}
