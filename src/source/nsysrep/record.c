#include "source/nsysrep/record.h"

bool record_parse_some(struct record *record, struct protobuf message, uint64_t wanted)
{
    record_clear(record);
    for (struct protobuf_field field; wanted && protobuf_next(&message, &field);) {
        wanted &= ~field_bit(field.number);
        if (field.number >= SLOT_COMPUTED)
            continue;
        if (field.wire == PROTOBUF_VARINT) {
            record_set_integer(record, field.number, field.value);
        } else if (field.wire == PROTOBUF_BYTES) {
            record_set_bytes(record, field.number, field.bytes);
        } else {
            /* A copy, so that `field` can stay in registers. */
            struct protobuf_field fixed = {.wire = field.wire, .value = field.value};
            record_set_real(record, field.number, protobuf_real(&fixed));
        }
    }
    return !message.is_damaged;
}
