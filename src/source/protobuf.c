#include "source/protobuf.h"

bool protobuf_find(struct protobuf message, uint32_t number, struct protobuf_field *field)
{
    while (protobuf_next(&message, field))
        if (field->number == number)
            return true;
    return false;
}

uint64_t protobuf_integer(struct protobuf message, uint32_t number, uint64_t fallback)
{
    struct protobuf_field field;
    bool is_number = protobuf_find(message, number, &field) && field.wire != PROTOBUF_BYTES;
    return is_number ? field.value : fallback;
}

struct protobuf protobuf_child(struct protobuf message, uint32_t number)
{
    struct protobuf child = {0};
    protobuf_next_child(&message, number, &child);
    return child;
}

double protobuf_real(const struct protobuf_field *field)
{
    union {
        uint64_t bits;
        double real;
    } wide = {field->value};
    union {
        uint32_t bits;
        float real;
    } narrow = {(uint32_t)field->value};
    if (field->wire == PROTOBUF_FIXED64)
        return wide.real;
    return field->wire == PROTOBUF_FIXED32 ? narrow.real : (double)field->value;
}

bool protobuf_equals(struct protobuf bytes, const char *text)
{
    size_t size = strlen(text);
    return protobuf_size(bytes) == size && (size == 0 || memcmp(bytes.at, text, size) == 0);
}
