/* Numbers distinct tuples of integers from 0, and keeps a value beside each: a GROUP BY. */
#pragma once

#include "base/error.h"
#include "base/guard.h"
#include "base/numbers.h"

#include <pthread.h>

#define NO_KEY UINT32_MAX

/** Set `width` and `value_size` and leave the rest zero. */
struct keys {
    size_t width;      /* integers in a key */
    size_t value_size; /* may be 0 */
    uint32_t count;
    int64_t *tuples;
    char *values;
    uint32_t *slots;
    size_t slot_count;
};

void keys_deinit(struct keys *keys);

/** The key's number, or NO_KEY. */
uint32_t keys_find(const struct keys *keys, const int64_t *key);

/** The key's number. A new key gets the next one, and a value of all zeros. */
uint32_t keys_add(struct keys *keys, const int64_t *key);

/* These pointers last until the next key is added. */

static inline const int64_t *keys_key(const struct keys *keys, uint32_t number)
{
    return keys->tuples + number * keys->width;
}

static inline void *keys_value(const struct keys *keys, uint32_t number)
{
    return keys->values + number * keys->value_size;
}

static inline void *keys_at(struct keys *keys, const int64_t *key)
{
    return keys_value(keys, keys_add(keys, key));
}

/** keys_at() for keys of one integer that mostly repeat. `*recent` may start as any number. */
static inline void *keys_at_recent(struct keys *keys, int64_t key, uint32_t *recent)
{
    if (*recent >= keys->count || keys->tuples[*recent] != key)
        *recent = keys_add(keys, &key);
    return keys_value(keys, *recent);
}

/** The key's value, or NULL. */
static inline void *keys_lookup(const struct keys *keys, const int64_t *key)
{
    uint32_t number = keys_find(keys, key);
    return number == NO_KEY ? NULL : keys_value(keys, number);
}

/** keys_add() from one of several threads. `seen` is that thread's own, with uint32_t values. */
static inline uint32_t keys_add_shared(struct keys *shared, pthread_mutex_t *lock,
                                       struct keys *seen, const int64_t *key)
{
    const uint32_t *known = keys_lookup(seen, key);
    if (known)
        return *known;
    pthread_mutex_lock(lock);
    uint32_t number = keys_add(shared, key);
    pthread_mutex_unlock(lock);
    return *(uint32_t *)keys_at(seen, key) = number;
}

#define KEY(...) ((const int64_t[]){__VA_ARGS__})
