#include "source/nsysrep/shape.h"

/** An event being studied: which of its bits fix the layout. */
struct study {
    const uint8_t *event;
    uint8_t mask[SHAPE_MAX_SIZE + SHAPE_BLOCK_SIZE];
};

/** Follows record_parse_some(). Tags, lengths and the ends of varints go into the mask. */
static void study_message(struct study *study, struct protobuf message, uint64_t wanted,
                          struct field_place *slots)
{
    memset(slots, 0, SLOT_COUNT * sizeof *slots);
    struct protobuf tag = message;
    for (struct protobuf_field field; wanted && protobuf_next(&message, &field); tag = message) {
        wanted &= ~field_bit(field.number);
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
            slots[field.number] = (struct field_place){value, end - value, type};
    }
}

static void study_child(struct study *study, struct field_place place, uint64_t wanted,
                        struct field_place *slots)
{
    size_t size = place.type == VALUE_TEXT ? place.size : 0;
    study_message(study, protobuf_over(study->event + place.offset, size), wanted, slots);
}

/** Appends the cells of one table to the `*used` that the shape has. */
static bool place_columns(struct shape *shape, size_t *used, struct study *study,
                          const struct field_place *outer, const struct rows *rows)
{
    if (rows->map->derive || *used + rows->batch.column_count > SHAPE_MAX_CELLS)
        return false;
    struct field_place inner[SLOT_COUNT];
    study_child(study, outer[rows->map->inner], rows->inner_fields, inner);
    for (size_t i = 0; i < rows->batch.column_count; i++) {
        const struct origin *origin = &rows->origins[i];
        const struct field_place *slots = origin->record == rows->inner ? inner : outer;
        struct field_place cell =
            slots[slots[origin->slot].type ? origin->slot : origin->older_slot];
        if (cell.type == VALUE_REAL || (cell.type == VALUE_INTEGER && cell.size > 8))
            return false;
        shape->varint_cells |= (uint64_t)(cell.type == VALUE_INTEGER && cell.size) << *used;
        shape->null_cells |= (uint64_t)(cell.type == VALUE_NULL) << *used;
        shape->cells[(*used)++] = cell;
    }
    return true;
}

static void cover_with_blocks(struct shape *shape, const struct study *study, size_t size)
{
    uint8_t bits[sizeof study->mask] = {0};
    for (size_t i = 0; i < size; i++)
        bits[i] = study->event[i] & study->mask[i];
    for (size_t offset = 0, covered = 0; offset < size; offset++) {
        if (offset < covered || !study->mask[offset])
            continue;
        size_t index = shape->block_count++;
        shape->block_offset[index] = offset;
        memcpy(&shape->blocks[index].mask, study->mask + offset, SHAPE_BLOCK_SIZE);
        memcpy(&shape->blocks[index].bits, bits + offset, SHAPE_BLOCK_SIZE);
        covered = offset + SHAPE_BLOCK_SIZE;
    }
}

bool shape_learn(struct shape *shape, const struct example *example, const struct rows *rows,
                 size_t count)
{
    struct study study = {example->event.at};
    struct field_place outer[SLOT_COUNT];
    study_message(&study, example->event, ALL_FIELDS, outer);
    study_child(&study, outer[FRAME_EVENT], ALL_FIELDS, outer);
    study_child(&study, outer[example->payload], ALL_FIELDS, outer);
    outer[SLOT_SERIAL].type = VALUE_INTEGER;
    struct field_place kind = outer[example->kind_slot];
    memset(study.mask + kind.offset, 0xff, kind.size);

    *shape = (struct shape){0};
    for (size_t i = 0, used = 0; i < count; i++)
        if (!rows[i].map->is_stack && !place_columns(shape, &used, &study, outer, &rows[i]))
            return false;
    cover_with_blocks(shape, &study, protobuf_size(example->event));
    return true;
}
