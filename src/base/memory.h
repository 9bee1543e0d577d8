#pragma once

#include "base/error.h"

#define OUT_OF_MEMORY "out of memory; select less with --time or --kind, or allow more memory"

/**
 * Resizes the array at `*(void **)array`, which may be NULL, to `count` items. For sizes that come
 * from the input: on failure the array is left as it was. Free it with g_free().
 */
bool array_try_resize(void *array, size_t count, size_t item_size, GError **error);

/** g_realloc_n() that asks for huge pages, which make the first touch several times cheaper. */
void *array_resize(void *array, size_t count, size_t item_size);

/** Hands what threads have freed back to the system, where the allocator would keep it for them. */
void return_freed_memory(void);

#define array_new(type, count) ((type *)array_resize(NULL, count, sizeof(type)))
