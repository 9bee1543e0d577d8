#pragma once

#include "base/error.h"

enum { MAX_WORKERS = 32 };

/** The usable cores, or NSPAN_THREADS if it is set; from 1 to MAX_WORKERS, or what `ulimit -v`
 * allows. */
unsigned parallel_workers(void);

/** Into how many shares it pays to split a light pass over that many rows. */
static inline size_t parallel_shares(size_t rows)
{
    return MIN(parallel_workers(), rows / 1000000 + 1);
}

/** The first row of a share. It ends where the next one starts. */
static inline size_t share_start(size_t rows, size_t share, size_t shares)
{
    return rows * share / shares;
}

/** No two concurrent calls of one loop share a `worker`, which is below parallel_workers(). */
typedef bool parallel_task(void *context, unsigned worker, size_t index, GError **error);

/** Runs tasks 0 to count - 1, started in that order. Reports the failure of the lowest index. */
bool parallel_for(size_t count, parallel_task *task, void *context, GError **error);
