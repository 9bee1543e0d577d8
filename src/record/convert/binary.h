/* An executable or library: its functions' names, and how to find each one's caller. */
#pragma once

#include "base/error.h"

#include <stdint.h>

enum unwind_base { BASE_UNKNOWN, BASE_UNDEFINED, BASE_SP, BASE_FP, BASE_FRAME };

/** A value: a base plus an offset, or what is stored there. */
struct unwind_step {
    enum unwind_base base;
    bool is_stored;
    int64_t offset;
};

/** What is known about one place in the code. */
struct binary_place {
    uint64_t address;                               /* as the file counts */
    char *function;                                 /* demangled; or NULL */
    struct unwind_step frame, caller_ip, caller_fp; /* the frame is also the caller's sp */
    bool is_signal_frame;
};

struct binary;

/** Never NULL. Nothing is known of a file that cannot be read, or changed after `mapped_utc_ns`. */
struct binary *binary_create(const char *path, int64_t mapped_utc_ns);
void binary_destroy(struct binary *binary);

/** The caller frees the function's name. */
struct binary_place binary_describe(struct binary *binary, uint64_t file_offset);
