#include "report_wire.h"

void put_varint(GString *out, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        g_string_append_c(out, (char)(value | 0x80));
    g_string_append_c(out, (char)value);
}

void put_integer(GString *out, unsigned number, uint64_t value)
{
    put_varint(out, number << 3 | PROTOBUF_VARINT);
    put_varint(out, value);
}

void put_fixed(GString *out, const void *eight_bytes)
{
    uint64_t bits;
    memcpy(&bits, eight_bytes, sizeof bits);
    bits = GUINT64_TO_LE(bits);
    g_string_append_len(out, (const char *)&bits, sizeof bits);
}

void put_bytes(GString *out, unsigned number, const void *bytes, size_t size)
{
    put_varint(out, number << 3 | PROTOBUF_BYTES);
    put_varint(out, size);
    g_string_append_len(out, bytes, (gssize)size);
}

void put_child(GString *out, unsigned number, GString *child)
{
    put_bytes(out, number, child->str, child->len);
    g_string_truncate(child, 0);
}
