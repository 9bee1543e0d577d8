#include "import/nsys/gather.h"

#include "base/memory.h"

#include <string.h>

void gather_init(struct gather *gather)
{
    *gather =
        (struct gather){.row_column = -1, .early = g_hash_table_new_full(NULL, NULL, NULL, g_free)};
    pthread_mutex_init(&gather->order_lock, NULL);
    pthread_rwlock_init(&gather->growth_lock, NULL);
}

void gather_deinit(struct gather *gather)
{
    for (size_t i = 0; i < gather->column_count; i++)
        g_free(gather->column[i]);
    g_hash_table_unref(gather->early);
    pthread_mutex_destroy(&gather->order_lock);
    pthread_rwlock_destroy(&gather->growth_lock);
}

size_t gather_add_column(struct gather *gather, size_t item_size)
{
    gather->item_size[gather->column_count] = item_size;
    return gather->column_count++;
}

/** One allocation, to free with g_free(). */
static struct chunk *copy_chunk(const struct gather *gather, const struct chunk *chunk)
{
    size_t stride = chunk->count * sizeof(int64_t);
    struct chunk *copy = g_malloc(sizeof *copy + gather->column_count * stride);
    *copy = *chunk;
    for (size_t i = 0; i < gather->column_count && chunk->count; i++)
        copy->column[i] = memcpy((char *)(copy + 1) + i * stride, chunk->column[i],
                                 chunk->count * gather->item_size[i]);
    return copy;
}

static bool make_room(struct gather *gather, const struct chunk *chunk, GError **error)
{
    size_t needed = gather->count + chunk->count;
    if (needed <= gather->capacity)
        return true;
    if (needed > MAX_SPANS)
        return fail(error, ERROR_INPUT,
                    "a table has more than the limit of %u rows; select less with --time",
                    MAX_SPANS);
    size_t capacity = chunk->expected_rows >= needed ? chunk->expected_rows : needed + needed / 2;
    bool ok = true;
    pthread_rwlock_wrlock(&gather->growth_lock);
    for (size_t i = 0; ok && i < gather->column_count; i++)
        ok = array_try_resize(&gather->column[i], capacity, gather->item_size[i], error);
    pthread_rwlock_unlock(&gather->growth_lock);
    gather->capacity = ok ? capacity : gather->capacity;
    return ok;
}

static void copy_in(struct gather *gather, const struct chunk *chunk, size_t offset,
                    size_t first_row)
{
    pthread_rwlock_rdlock(&gather->growth_lock);
    for (size_t i = 0; i < gather->column_count; i++)
        memcpy((char *)gather->column[i] + offset * gather->item_size[i], chunk->column[i],
               chunk->count * gather->item_size[i]);
    for (size_t i = 0; gather->row_column >= 0 && i < chunk->count; i++)
        ((int64_t *)gather->column[gather->row_column])[offset + i] += (int64_t)first_row;
    pthread_rwlock_unlock(&gather->growth_lock);
}

bool gather_chunk(struct gather *gather, const struct chunk *chunk, GError **error)
{
    pthread_mutex_lock(&gather->order_lock);
    if (chunk->sequence != gather->next_sequence) {
        g_hash_table_insert(gather->early, GSIZE_TO_POINTER(chunk->sequence),
                            copy_chunk(gather, chunk));
        chunk = NULL;
    }
    bool ok = true;
    g_autofree struct chunk *waiting = NULL;
    while (chunk && (ok = make_room(gather, chunk, error))) {
        size_t offset = gather->count, first_row = gather->source_rows + 1;
        gather->count += chunk->count;
        gather->source_rows += chunk->source_rows;
        gather->next_sequence++;

        /* Touching fresh memory is the slow part, so it happens outside the lock. */
        pthread_mutex_unlock(&gather->order_lock);
        if (chunk->count)
            copy_in(gather, chunk, offset, first_row);
        g_free(waiting);
        pthread_mutex_lock(&gather->order_lock);

        void *key = GSIZE_TO_POINTER(gather->next_sequence);
        chunk = waiting = g_hash_table_lookup(gather->early, key);
        g_hash_table_steal(gather->early, key);
    }
    pthread_mutex_unlock(&gather->order_lock);
    return ok;
}
