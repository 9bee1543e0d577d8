/* nspan's side of the spool: making it, adding entries of its own, and reading it back. */
#pragma once

#include "base/error.h"
#include "base/guard.h"
#include "record/spool.h"

struct spool {
    char *folder;
    int lock;
    struct spool_control *control;
    GByteArray *own; /* the chunk that nspan is filling */
};

int64_t monotonic_ns(void);

/** In the folder for temporary files. NULL on error. */
struct spool *spool_create(GError **error);

/** Removes the folder. */
void spool_destroy(struct spool *spool);
DEFINE_GUARD(spool, spool_destroy)

/** Adds the `size` bytes of `fields`, which start with a head, and then those of `tail`. */
void spool_add(struct spool *spool, const struct spool_entry *fields, size_t size, const void *tail,
               size_t tail_size);

/** Writes out what spool_add() holds. A failure stops the recording. */
void spool_flush(struct spool *spool);

struct spool_reader {
    void *context;
    void (*begin_chunk)(void *context, const struct spool_chunk *chunk);
    /** The entry has its type's struct, and all of the text or stack that follows that. */
    void (*take_entry)(void *context, const struct spool_entry *entry);
};

/**
 * Reads the chunks in the order of their numbers. The program could write anything there, so this
 * checks every size. Returns how many chunks were damaged.
 */
size_t spool_read(const struct spool *spool, const struct spool_reader *reader);

/** What follows the struct that `fields` points to. */
#define TEXT_AFTER(fields) ((const char *)((fields) + 1))
