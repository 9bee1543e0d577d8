#include "base/strings.h"

#include "base/numbers.h"

#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

enum { BLOCK_SIZE = 256 * 1024 };

struct entry {
    uint32_t hash, id, size;
    char bytes[];
};

struct slots {
    size_t mask;
    struct entry *_Atomic entries[];
};

struct strings {
    struct slots *_Atomic slots;
    char padding[64]; /* keeps the lock's traffic off the line that readers use */
    pthread_mutex_t lock;
    const char **_Atomic texts; /* with room for a quarter of the slots */
    _Atomic uint32_t count;
    GPtrArray *allocations; /* outgrown arrays too, since a reader may still be in them */
    char *spare;
    size_t spare_size;
};

static inline uint64_t word_at(const char *bytes)
{
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    return word;
}

static inline uint32_t hash_bytes(const char *bytes, size_t size)
{
    uint64_t hash = size;
    if (size < 8) {
        for (size_t i = 0; i < size; i++)
            hash = hash << 8 | (uint8_t)bytes[i];
        return hash_mix(hash, 0);
    }
    for (size_t i = 0; i + 16 < size; i += 16)
        hash = hash_mix(word_at(bytes + i), word_at(bytes + i + 8) ^ hash);
    return hash_mix(word_at(bytes + (size < 16 ? 0 : size - 16)) ^ hash, word_at(bytes + size - 8));
}

/** The text's entry, or NULL with `*slot` at the free place where it belongs. */
static inline struct entry *find(struct slots *slots, uint32_t hash, const char *bytes, size_t size,
                                 size_t *slot)
{
    for (*slot = hash & slots->mask;; *slot = (*slot + 1) & slots->mask) {
        struct entry *entry = atomic_load_explicit(&slots->entries[*slot], memory_order_acquire);
        if (!entry ||
            (entry->hash == hash && entry->size == size && memcmp(entry->bytes, bytes, size) == 0))
            return entry;
    }
}

static void *allocate(struct strings *pool, size_t size)
{
    void *block = g_malloc0(size);
    g_ptr_array_add(pool->allocations, block);
    return block;
}

static void resize_slots(struct strings *pool, size_t count)
{
    struct slots *old = pool->slots;
    struct slots *slots = allocate(pool, sizeof *slots + count * sizeof(struct entry *));
    slots->mask = count - 1;
    for (size_t i = 0, slot; old && i <= old->mask; i++) {
        struct entry *entry = old->entries[i];
        if (entry && !find(slots, entry->hash, entry->bytes, entry->size, &slot))
            atomic_store_explicit(&slots->entries[slot], entry, memory_order_relaxed);
    }
    pool->slots = slots;
    const char **texts = allocate(pool, count / 4 * sizeof *texts);
    if (old)
        memcpy(texts, pool->texts, pool->count * sizeof *texts);
    pool->texts = texts;
}

static struct entry *create_entry(struct strings *pool, uint32_t hash, const char *bytes,
                                  size_t size)
{
    size_t needed = (sizeof(struct entry) + size + 4) & ~(size_t)3;
    if (needed > pool->spare_size) {
        pool->spare_size = MAX(needed, BLOCK_SIZE);
        pool->spare = allocate(pool, pool->spare_size);
    }
    struct entry *entry = (struct entry *)pool->spare;
    pool->spare += needed;
    pool->spare_size -= needed;
    *entry = (struct entry){hash, pool->count, size};
    memcpy(entry->bytes, bytes, size);

    char *text = entry->bytes;
    if (!g_utf8_validate_len(text, size, NULL))
        g_ptr_array_add(pool->allocations, text = g_utf8_make_valid(bytes, size));
    pool->texts[pool->count] = text;
    pool->count++;
    return entry;
}

static inline uint32_t intern(struct strings *pool, uint32_t hash, const char *bytes, size_t size)
{
    size_t slot;
    struct entry *entry = find(pool->slots, hash, bytes, size, &slot);
    if (G_LIKELY(entry))
        return entry->id;

    pthread_mutex_lock(&pool->lock);
    if (pool->count > pool->slots->mask / 4)
        resize_slots(pool, 2 * (pool->slots->mask + 1));
    if (!(entry = find(pool->slots, hash, bytes, size, &slot))) {
        entry = create_entry(pool, hash, bytes, size);
        atomic_store_explicit(&pool->slots->entries[slot], entry, memory_order_release);
    }
    pthread_mutex_unlock(&pool->lock);
    return entry->id;
}

uint32_t strings_intern(struct strings *pool, const char *bytes, size_t size)
{
    return intern(pool, hash_bytes(bytes, size), bytes, size);
}

void strings_intern_many(struct strings *pool, const char *const *bytes, const uint32_t *sizes,
                         size_t count, uint32_t *ids)
{
    struct slots *slots = pool->slots;
    for (size_t i = 0; i < count; i++) {
        ids[i] = hash_bytes(bytes[i], sizes[i]);
        __builtin_prefetch(&slots->entries[ids[i] & slots->mask]);
    }
    for (size_t i = 0; i < count; i++)
        __builtin_prefetch(
            atomic_load_explicit(&slots->entries[ids[i] & slots->mask], memory_order_relaxed));
    for (size_t i = 0; i < count; i++)
        ids[i] = intern(pool, ids[i], bytes[i], sizes[i]);
}

uint32_t strings_add(struct strings *pool, const char *text)
{
    return strings_intern(pool, text, strlen(text));
}

struct strings *strings_create(void)
{
    struct strings *pool = g_new0(struct strings, 1);
    pthread_mutex_init(&pool->lock, NULL);
    pool->allocations = g_ptr_array_new_with_free_func(g_free);
    resize_slots(pool, 1024);
    strings_add(pool, "");
    return pool;
}

void strings_destroy(struct strings *pool)
{
    if (!pool)
        return;
    pthread_mutex_destroy(&pool->lock);
    g_ptr_array_unref(pool->allocations);
    g_free(pool);
}

const char *strings_get(const struct strings *pool, uint32_t id)
{
    return pool->texts[id];
}

uint32_t strings_count(const struct strings *pool)
{
    return pool->count;
}
