/* Unfinished results as bytes, for another process of the same build. */
#pragma once

#include "table/result.h"

void result_pack(struct result *result, GByteArray *bytes);

/** Moves `*bytes` past the result. */
struct result *result_unpack(const uint8_t **bytes);
