#pragma once

#include "base/error.h"
#include "base/guard.h"

#include <stdatomic.h>
#include <stdint.h>

/** How far the current pass over a file has come, in any unit. Any thread may read it. */
struct progress {
    _Atomic uint64_t done, total;
    atomic_bool is_cancelled; /* once some thread sets it, every read fails */
};

/** A file opened read-only. It is read, never mapped, so a file that shrinks is only an error. */
struct input {
    char *path;
    int descriptor;
    uint64_t size;
    bool is_unpacked;          /* the descriptor is of a temporary file, and `path` is compressed */
    struct progress *progress; /* never NULL */
    struct progress own_progress;
};

/** Refuses anything but a regular file with contents. `progress` may be NULL. */
struct input *input_open(const char *path, struct progress *progress, GError **error);
void input_close(struct input *input);
DEFINE_GUARD(input, input_close)

/** What to do about an errno that is no fault of the file; NULL for any other. */
const char *advice_for_errno(int cause);

/** Reads exactly `size` bytes. Safe to call from several threads. */
bool input_read(const struct input *input, uint64_t offset, void *buffer, size_t size,
                GError **error);
