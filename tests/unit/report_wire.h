/* Appends the protobuf wire format to a string. */
#pragma once

#include "source/protobuf.h"

void put_varint(GString *out, uint64_t value);
void put_fixed(GString *out, const void *eight_bytes);

void put_integer(GString *out, unsigned number, uint64_t value);
void put_bytes(GString *out, unsigned number, const void *bytes, size_t size);

/** Empties `child` for its next use. */
void put_child(GString *out, unsigned number, GString *child);
