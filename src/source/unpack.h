/* Files that were compressed whole, with gzip or zstd. */
#pragma once

#include "base/input.h"

enum { HEAD_SIZE = 512 };

/** A file's first bytes, followed by zeros if it is shorter. */
struct file_head {
    char bytes[HEAD_SIZE];
    size_t size;
};

/** "gzip" or "zstd"; NULL for a file that starts like neither. */
const char *compression_of(const struct file_head *head);

/** Gives what a compressed file holds, from front to back. */
struct unpacker;

/** `packed` must outlive it. Refuses a file that says it holds more than `limit` bytes. */
struct unpacker *unpacker_create(const struct input *packed, uint64_t limit, GError **error);
void unpacker_destroy(struct unpacker *unpacker);
DEFINE_GUARD(unpacker, unpacker_destroy)

/** Fills the buffer, unless the contents end first. Fails rather than give more than the limit. */
bool unpacker_read(struct unpacker *unpacker, void *buffer, size_t size, size_t *filled,
                   GError **error);

/** Fails unless the contents may be `size` bytes long. */
bool unpacker_allows(const struct unpacker *unpacker, uint64_t size, GError **error);

/** Replaces the head of a compressed file by the head of what it holds. */
bool unpack_head(const struct input *packed, struct file_head *head, GError **error);

/** 500 times the file's size, but at least 32 MiB and at most 64 GiB. */
uint64_t unpacked_limit(const struct input *packed);

/**
 * What a compressed file holds, under the same path, in a temporary file that has no name. Refuses
 * a file that unpacks to more than that limit.
 */
struct input *unpack_input(const struct input *packed, GError **error);
