/* The bytes of a .ncu-rep, or of the one inside a .ncu-repz, from front to back. */
#pragma once

#include "base/input.h"
#include "source/protobuf.h"

/** The most that ncu_stream_read() takes at once. */
#define NCU_MAX_MESSAGE (UINT64_C(256) << 20)

struct ncu_stream;

/** `input` must outlive it. */
struct ncu_stream *ncu_stream_create(struct input *input, GError **error);
void ncu_stream_destroy(struct ncu_stream *stream);
DEFINE_GUARD(ncu_stream, ncu_stream_destroy)

bool ncu_stream_is_compressed(const struct ncu_stream *stream);

/** How many bytes were read or skipped, after decompression. */
uint64_t ncu_stream_position(const struct ncu_stream *stream);

bool ncu_stream_has_more(struct ncu_stream *stream, bool *has_more, GError **error);

/** The next `size` bytes, which last until the next call of any of these functions. */
bool ncu_stream_read(struct ncu_stream *stream, uint64_t size, struct protobuf *bytes,
                     GError **error);

bool ncu_stream_skip(struct ncu_stream *stream, uint64_t size, GError **error);
