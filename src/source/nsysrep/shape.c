#include "source/nsysrep/shape.h"

/** An event being studied: which of its bits fix the layout. */
struct study {
    const uint8_t *event;
    uint8_t mask[SHAPE_MAX_SIZE];
};

/** Joins the 7-bit groups of a varint of 0 to 8 bytes, without a branch. */
static inline uint64_t read_varint(const uint8_t *bytes, size_t size)
{
    static const uint64_t groups[] = {
        0,
        0x7f,
        0x7f7f,
        0x7f7f7f,
        0x7f7f7f7f,
        0x7f7f7f7f7f,
        0x7f7f7f7f7f7f,
        0x7f7f7f7f7f7f7f,
        0x7f7f7f7f7f7f7f7f,
    };
    uint64_t bits = shape_word(bytes) & groups[size];
    bits -= (bits & 0xff00ff00ff00ff00) >> 1;
    bits -= 3 * ((bits & 0xffff0000ffff0000) >> 2);
    return (uint32_t)bits | bits >> 32 << 28;
}

bool shape_add(const struct shape *shape, const uint8_t *event, struct rows *rows, size_t count,
               GError **error)
{
    const struct cell *cell = shape->cells;
    for (struct rows *end = rows + count; rows < end; rows++) {
        struct batch *batch = &rows->batch;
        if (rows->map->is_stack)
            continue;
        if (G_UNLIKELY(batch->count == batch->capacity) && !rows_grow(rows, error))
            return false;
        size_t row = batch->count++;
        const struct batch_column *column = batch->columns, *last = column + batch->column_count;
        for (; column < last; column++, cell++) {
            if (G_UNLIKELY(cell->type == VALUE_TEXT)) {
                column->value[row].bytes = (const char *)event + cell->offset;
                column->size[row] = cell->size;
            } else {
                column->value[row].integer = (int64_t)read_varint(event + cell->offset, cell->size);
            }
            column->type[row] = cell->type;
        }
    }
    return true;
}

/** Finds where each slot's value is. Tags, lengths and the ends of varints go into the mask. */
static void study_message(struct study *study, struct protobuf message, struct cell *slots)
{
    memset(slots, 0, SLOT_COUNT * sizeof *slots);
    struct protobuf tag = message;
    for (struct protobuf_field field; protobuf_next(&message, &field); tag = message) {
        size_t start = tag.at - study->event, end = message.at - study->event;
        uint64_t ignored;
        protobuf_varint(&tag, &ignored);
        size_t value =
            field.wire == PROTOBUF_BYTES ? end - field.value : (size_t)(tag.at - study->event);
        memset(study->mask + start, 0xff, value - start);
        memset(study->mask + value, field.wire == PROTOBUF_VARINT ? 0x80 : 0, end - value);
        enum value_type type = field.wire == PROTOBUF_VARINT  ? VALUE_INTEGER
                               : field.wire == PROTOBUF_BYTES ? VALUE_TEXT
                                                              : VALUE_REAL;
        if (field.number < SLOT_COMPUTED)
            slots[field.number] = (struct cell){value, end - value, type};
    }
}

static void study_child(struct study *study, struct cell place, struct cell *slots)
{
    size_t size = place.type == VALUE_TEXT ? place.size : 0;
    study_message(study, protobuf_over(study->event + place.offset, size), slots);
}

/** Appends the cells of one table to the `*used` that the shape has. */
static bool place_columns(struct shape *shape, size_t *used, struct study *study,
                          const struct cell *outer, const struct rows *rows)
{
    if (rows->map->derive || *used + rows->batch.column_count > SHAPE_MAX_CELLS)
        return false;
    struct cell inner[SLOT_COUNT];
    study_child(study, outer[rows->reads_inner ? rows->map->inner : SLOT_NULL], inner);
    for (size_t i = 0; i < rows->batch.column_count; i++) {
        const struct cell *slots = rows->origins[i].record == rows->inner ? inner : outer;
        struct cell cell = slots[rows->origins[i].slot];
        if (cell.type == VALUE_REAL || (cell.type == VALUE_INTEGER && cell.size > 8))
            return false;
        shape->cells[(*used)++] = cell;
    }
    return true;
}

bool shape_learn(struct shape *shape, struct protobuf event, unsigned payload, unsigned watched,
                 const struct rows *rows, size_t count)
{
    struct study study = {event.at};
    struct cell outer[SLOT_COUNT];
    study_message(&study, event, outer);
    study_child(&study, outer[payload], outer);
    outer[SLOT_SERIAL].type = VALUE_INTEGER;
    shape->size = 0;
    shape->watched = outer[watched];
    for (size_t i = 0, used = 0; i < count; i++)
        if (!rows[i].map->is_stack && !place_columns(shape, &used, &study, outer, &rows[i]))
            return false;

    shape->size = protobuf_size(event);
    for (size_t i = 0; 8 * i < shape->size; i++) {
        size_t offset = MIN(8 * i, shape->size - 8u);
        shape->words[i].mask = shape_word(study.mask + offset);
        shape->words[i].bits = shape_word(event.at + offset) & shape->words[i].mask;
    }
    return true;
}
