/*
 * Writes entries from inside the recorded program. Nothing here locks, allocates from the heap,
 * keeps a descriptor open or changes errno, so all of it may run in a signal handler.
 */
#pragma once

#include "record/spool.h"

#include <time.h>

#define EXPORTED __attribute__((visibility("default")))

/** Other models of thread-local storage can allocate on first use. */
#define PER_THREAD static __thread __attribute__((tls_model("initial-exec")))

/** NULL unless this process is being recorded. */
extern struct spool_control *control;

/** Sets `control`. It runs as the library loads, but another's constructor can need it earlier. */
void writer_start(void);

/** The C library's own, even if another preloaded library fakes the time. */
extern int (*read_clock)(clockid_t clock, struct timespec *time);

static inline int64_t now_ns(void)
{
    struct timespec time;
    read_clock(CLOCK_MONOTONIC, &time);
    return time.tv_sec * INT64_C(1000000000) + time.tv_nsec;
}

/**
 * Zeroed room for an entry, with its head filled in, which entry_commit() must follow. NULL if
 * there is none; the loss is then accounted for.
 */
void *entry_begin(enum entry_type type, unsigned detail, int64_t time, size_t size);

/** The entry's size may have been lowered, to 0 to withdraw it, if the rest is zero again. */
void entry_commit(struct spool_entry *entry);

/** Writes the `size` bytes of `fields`, which start with a head, and then `text` unless NULL. */
void entry_write(const struct spool_entry *fields, size_t size, const char *text);

/** Says what the hash of `text` stands for, and returns it. */
uint64_t write_text(const char *text);

/**
 * Notes a call in the chunk's header, where it is found if the call outlasts the recording. Returns
 * `time`, or a later one if a chunk had to be opened first.
 */
int64_t note_call_start(unsigned call, int64_t time);
void note_call_end(int64_t time);

/** A number that belongs to the process, and is 0 again after a fork. */
_Atomic uint64_t *known_code_size(void);

/** As open() and read(), but neither timed nor a point of cancellation. These do set errno. */
int open_untimed(const char *path, int flags);
long read_untimed(int file, void *buffer, size_t size);
void close_untimed(int file);
