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

/** Replaces the head of a compressed file by the head of what it holds. */
bool unpack_head(const struct input *packed, struct file_head *head, GError **error);

/**
 * What a compressed file holds, under the same path, in a temporary file that has no name. Refuses
 * a file that unpacks to more than 500 times its size, unless that is at most 32 MiB, or to more
 * than 64 GiB.
 */
struct input *unpack_input(const struct input *packed, GError **error);
