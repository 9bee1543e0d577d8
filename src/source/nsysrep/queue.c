#include "source/nsysrep/queue.h"

#include "base/vectors.h"

/* Rows are read LANES at a time, so the queue and the batches are padded to a multiple of it. */
enum { LANES = 4, CELLS_LOCATED_AT_ONCE = 8 };
G_STATIC_ASSERT(QUEUE_SIZE % LANES == 0 && SHAPE_MAX_CELLS % CELLS_LOCATED_AT_ONCE == 0);

typedef uint64_t words __attribute__((vector_size(8 * LANES)));
typedef uint32_t halves __attribute__((vector_size(sizeof(words))));
typedef uint16_t quarters __attribute__((vector_size(sizeof(words))));
typedef uint32_t places __attribute__((vector_size(4 * CELLS_LOCATED_AT_ONCE)));

/** One cell of every queued event, and the part of a batch's column that it goes to. */
struct strip {
    const struct queue *queue;
    const uint8_t *frame;
    const places *places; /* for each event, where in the frame this cell and its neighbours are */
    size_t count, cell;
    struct batch_column out;
};

static inline const uint8_t *bytes_at(struct strip strip, size_t row)
{
    return strip.frame + strip.places[row][strip.cell % CELLS_LOCATED_AT_ONCE];
}

static inline uint64_t word_at(struct strip strip, size_t row)
{
    uint64_t word;
    memcpy(&word, bytes_at(strip, row), sizeof word);
    return GUINT64_FROM_LE(word);
}

static inline void read_bytes(struct strip strip)
{
    for (size_t first = 0; first < strip.count; first += LANES)
        for (size_t lane = 0; lane < LANES; lane++)
            strip.out.value[first + lane].integer = *bytes_at(strip, first + lane);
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

static inline void read_texts(struct strip strip)
{
    for (size_t first = 0; first < strip.count; first += LANES) {
        for (size_t lane = 0; lane < LANES; lane++) {
            size_t row = first + lane;
            strip.out.value[row].bytes = (const char *)bytes_at(strip, row);
            strip.out.size[row] = strip.queue->shapes[row]->cell_size[strip.cell];
        }
    }
}

static inline void read_mixed(struct strip strip)
{
    read_varints(strip);
    for (size_t row = 0; row < strip.count; row++) {
        const struct shape *shape = strip.queue->shapes[row];
        uint8_t type = strip.out.type[row] = shape->cell_type[strip.cell];
        uint32_t size = strip.out.size[row] = shape->cell_size[strip.cell];
        union value text = {.bytes = (const char *)bytes_at(strip, row)};
        union value number = {strip.out.value[row].integer & -(int64_t)(size > 0)};
        strip.out.value[row] = type == VALUE_TEXT ? text : number;
    }
}

/** A bit for each enum cell_form that the cell has in some event. */
static inline unsigned forms_of(const cell_forms *seen, size_t cell)
{
    unsigned forms = 0;
    for (unsigned form = 0; form < FORM_COUNT; form++)
        forms |= ((*seen)[form] >> cell & 1) << form;
    return forms;
}

static inline bool has_only_byte(struct strip strip, int64_t value)
{
    int64_t difference = 0;
    for (size_t first = 0; first < strip.count; first += LANES)
        for (size_t lane = 0; lane < LANES; lane++)
            difference |= *bytes_at(strip, first + lane) ^ value;
    return !difference;
}

/** True if the strip need not be stored, as the column's `stored` rows and it are all alike. */
static inline bool stays_uniform(struct batch_column *column, size_t stored, struct strip strip,
                                 unsigned forms)
{
    bool is_null = forms == 1 << FORM_NULL;
    if ((stored && !column->is_uniform) || (!is_null && forms != 1 << FORM_BYTE))
        return false;
    enum value_type type = is_null ? VALUE_NULL : VALUE_INTEGER;
    if (!stored) {
        column->type[0] = type;
        column->value[0].integer = is_null ? 0 : *bytes_at(strip, 0);
        column->is_uniform = true;
    }
    return column->type[0] == type && (is_null || has_only_byte(strip, column->value[0].integer));
}

static inline void read_strip(struct strip strip, unsigned forms)
{
    enum value_type type = VALUE_INTEGER;
    switch (forms) {
    case 1 << FORM_NULL:
        type = VALUE_NULL;
        memset(strip.out.value, 0, strip.count * sizeof *strip.out.value);
        break;
    case 1 << FORM_BYTE:
        read_bytes(strip);
        break;
    case 1 << FORM_VARINT:
    case 1 << FORM_VARINT | 1 << FORM_BYTE:
        read_varints(strip);
        break;
    case 1 << FORM_TEXT:
        type = VALUE_TEXT;
        read_texts(strip);
        break;
    default:
        read_mixed(strip);
        return;
    }
    memset(strip.out.type, type, strip.count);
}

/** Finds the cells from `first_cell` on in each event, and which forms occur. */
static inline void locate_cells(const struct queue *queue, size_t first_cell, places *located,
                                cell_forms *seen)
{
    cell_forms forms = {0};
    for (size_t first = 0, count = queue->count; first < count; first += LANES) {
        for (size_t lane = 0; lane < LANES; lane++) {
            size_t row = first + lane;
            const struct shape *shape = queue->shapes[row];
            places offsets;
            memcpy(&offsets, &shape->cell_offset[first_cell], sizeof offsets);
            located[row] = offsets + queue->offsets[row];
            forms |= shape->forms;
        }
    }
    *seen = forms;
}

WITH_WIDE_VECTORS static void read_columns(const struct queue *queue, const uint8_t *frame)
{
    places located[QUEUE_SIZE];
    cell_forms seen = {0};
    struct strip strip = {queue, frame, located, queue->count};
    for (struct rows *rows = queue->rows; rows < queue->rows + queue->row_count; rows++) {
        if (rows->map->is_stack)
            continue;
        struct batch *batch = &rows->batch;
        for (size_t i = 0; i < batch->column_count; i++, strip.cell++) {
            if (strip.cell % CELLS_LOCATED_AT_ONCE == 0)
                locate_cells(queue, strip.cell, located, &seen);
            struct batch_column *column = &batch->columns[i];
            unsigned forms = forms_of(&seen, strip.cell);
            if (stays_uniform(column, batch->count, strip, forms)) {
                rows->has_uniform = true;
                continue;
            }
            batch_column_expand(column, batch->count);
            strip.out =
                (struct batch_column){column->type + batch->count, column->value + batch->count,
                                      column->size + batch->count};
            read_strip(strip, forms);
        }
        batch->count += queue->count;
    }
}

bool queue_drain(struct queue *queue, const uint8_t *frame, GError **error)
{
    if (!queue->count)
        return true;
    size_t padded = queue->count;
    for (; padded % LANES; padded++) {
        queue->offsets[padded] = queue->offsets[0];
        queue->shapes[padded] = queue->shapes[0];
    }
    for (struct rows *rows = queue->rows; rows < queue->rows + queue->row_count; rows++)
        while (rows->batch.capacity - rows->batch.count < padded)
            if (!rows_grow(rows, error))
                return false;
    read_columns(queue, frame);
    queue->count = 0;
    return true;
}
