#include "base/keys.h"

#include <string.h>

void keys_deinit(struct keys *keys)
{
    g_free(keys->tuples);
    g_free(keys->values);
    g_free(keys->slots);
    *keys = (struct keys){keys->width, keys->value_size};
}

/** The slot that holds the key's number, or the free one where it belongs. */
static inline uint32_t *find_slot(const struct keys *keys, const int64_t *key)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < keys->width; i++)
        hash = hash_mix(key[i], hash);
    for (;; hash++) {
        uint32_t *slot = &keys->slots[hash & (keys->slot_count - 1)];
        if (*slot == NO_KEY)
            return slot;
        const int64_t *known = keys_key(keys, *slot);
        uint64_t difference = 0;
        for (size_t i = 0; i < keys->width; i++)
            difference |= known[i] ^ key[i];
        if (!difference)
            return slot;
    }
}

static void grow(struct keys *keys)
{
    keys->slot_count = MAX(2 * keys->slot_count, 16);
    keys->tuples = g_renew(int64_t, keys->tuples, keys->slot_count / 2 * keys->width);
    keys->values = g_realloc(keys->values, keys->slot_count / 2 * keys->value_size + 1);
    keys->slots = g_renew(uint32_t, keys->slots, keys->slot_count);
    memset(keys->slots, 0xff, keys->slot_count * sizeof *keys->slots);
    for (uint32_t number = 0; number < keys->count; number++)
        *find_slot(keys, keys_key(keys, number)) = number;
}

uint32_t keys_find(const struct keys *keys, const int64_t *key)
{
    return keys->count ? *find_slot(keys, key) : NO_KEY;
}

uint32_t keys_add(struct keys *keys, const int64_t *key)
{
    uint32_t number = keys_find(keys, key);
    if (G_LIKELY(number != NO_KEY))
        return number;
    if (keys->count == keys->slot_count / 2)
        grow(keys);
    number = keys->count++;
    memcpy(keys->tuples + number * keys->width, key, keys->width * sizeof *key);
    memset(keys_value(keys, number), 0, keys->value_size);
    *find_slot(keys, key) = number;
    return number;
}
