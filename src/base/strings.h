/* A pool that gives each distinct text one small id. */
#pragma once

#include "base/error.h"

#include <stdint.h>

/**
 * Ids depend on which thread came first, so output must never be ordered by them. Id 0 is the
 * empty text.
 */
struct strings;

struct strings *strings_create(void);
void strings_destroy(struct strings *pool);

/** Safe to call from several threads. Texts that are already known take no lock. */
uint32_t strings_intern(struct strings *pool, const char *bytes, size_t size);
uint32_t strings_add(struct strings *pool, const char *text);

/** Valid UTF-8 that lasts as long as the pool. */
const char *strings_get(const struct strings *pool, uint32_t id);

/** Another thread may raise it at any time, so ask once for all arrays that must match. */
uint32_t strings_count(const struct strings *pool);

enum { INTERNED_AT_ONCE = 64 };

/** strings_intern() for up to INTERNED_AT_ONCE texts, whose cache misses then overlap. */
void strings_intern_many(struct strings *pool, const char *const *bytes, const uint32_t *sizes,
                         size_t count, uint32_t *ids);
