/*
 * Reads the protobuf wire format in place, without a schema and without allocating:
 *
 *     for (struct protobuf_field field; protobuf_next(&message, &field);)
 *         ...
 *     if (message.is_damaged)
 *         ...
 */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/** The unread part of a message, or of a string or packed array. All zeros is an empty one. */
struct protobuf {
    const uint8_t *at, *end;
    bool is_damaged; /* a read met something malformed, and nothing more will be read */
};

enum protobuf_wire {
    PROTOBUF_VARINT = 0,
    PROTOBUF_FIXED64 = 1,
    PROTOBUF_BYTES = 2,
    PROTOBUF_FIXED32 = 5,
};

struct protobuf_field {
    uint32_t number;
    enum protobuf_wire wire;
    uint64_t value;        /* the integer, the bits of a fixed field, or the number of bytes */
    struct protobuf bytes; /* empty unless the wire type is PROTOBUF_BYTES */
};

#define PROTOBUF_INLINE static inline __attribute__((always_inline))

PROTOBUF_INLINE struct protobuf protobuf_over(const void *bytes, size_t size)
{
    return (struct protobuf){bytes, size ? (const uint8_t *)bytes + size : bytes, false};
}

PROTOBUF_INLINE size_t protobuf_size(struct protobuf message)
{
    return (uintptr_t)message.end - (uintptr_t)message.at;
}

/** Marks the message as damaged and returns false. */
PROTOBUF_INLINE bool protobuf_reject(struct protobuf *message)
{
    message->at = message->end;
    message->is_damaged = true;
    return false;
}

/** Reads a bare varint, as in a packed array. Running out of bytes is damage. */
PROTOBUF_INLINE bool protobuf_varint(struct protobuf *message, uint64_t *value)
{
    if (G_LIKELY(message->at != message->end && *message->at < 0x80)) {
        *value = *message->at++;
        return true;
    }
    *value = 0;
    for (unsigned shift = 0; shift < 64 && message->at != message->end; shift += 7) {
        uint64_t byte = *message->at++;
        *value |= (byte & 0x7f) << shift;
        if (byte < 0x80)
            return true;
    }
    return protobuf_reject(message);
}

/** Splits off the next `size` bytes. */
PROTOBUF_INLINE bool protobuf_take(struct protobuf *message, uint64_t size, struct protobuf *taken)
{
    if (G_UNLIKELY(size > protobuf_size(*message)))
        return protobuf_reject(message);
    *taken = protobuf_over(message->at, size);
    message->at = taken->end;
    return true;
}

/** Reads a bare little-endian number of 1 to 8 bytes. */
PROTOBUF_INLINE bool protobuf_fixed(struct protobuf *message, size_t size, uint64_t *value)
{
    uint64_t little_endian = 0;
    if (size > protobuf_size(*message) || !message->at)
        return protobuf_reject(message);
    memcpy(&little_endian, message->at, size);
    message->at += size;
    *value = GUINT64_FROM_LE(little_endian);
    return true;
}

/** False at the end of the message, or if it is damaged. Groups count as damage. */
PROTOBUF_INLINE bool protobuf_next(struct protobuf *message, struct protobuf_field *field)
{
    uint64_t tag;
    if (message->at == message->end || !protobuf_varint(message, &tag))
        return false;
    if (G_UNLIKELY(tag < 8 || tag > UINT32_MAX))
        return protobuf_reject(message);
    *field = (struct protobuf_field){.number = tag >> 3, .wire = tag & 7};
    if (field->wire == PROTOBUF_VARINT)
        return protobuf_varint(message, &field->value);
    if (field->wire == PROTOBUF_BYTES)
        return protobuf_varint(message, &field->value) &&
               protobuf_take(message, field->value, &field->bytes);
    if (field->wire == PROTOBUF_FIXED64 || field->wire == PROTOBUF_FIXED32)
        return protobuf_fixed(message, field->wire == PROTOBUF_FIXED64 ? 8 : 4, &field->value);
    return protobuf_reject(message);
}

/** Advances to the next string or sub-message with this number, for walking a repeated field. */
PROTOBUF_INLINE bool protobuf_next_child(struct protobuf *message, uint32_t number,
                                         struct protobuf *child)
{
    for (struct protobuf_field field; protobuf_next(message, &field);) {
        if (field.number == number && field.wire == PROTOBUF_BYTES) {
            *child = field.bytes;
            return true;
        }
    }
    return false;
}

/* Look-ups of a field's first occurrence. One that lies behind damage is absent. */

bool protobuf_find(struct protobuf message, uint32_t number, struct protobuf_field *field);

/** `fallback` if the field is absent or not a number. */
uint64_t protobuf_integer(struct protobuf message, uint32_t number, uint64_t fallback);

/** A string or sub-message; empty if it is absent. */
struct protobuf protobuf_child(struct protobuf message, uint32_t number);

/** A fixed field as a double or float, by its width. Any other field gives its `value`. */
double protobuf_real(const struct protobuf_field *field);

bool protobuf_equals(struct protobuf bytes, const char *text);
