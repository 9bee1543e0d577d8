#include "base/memory.h"

#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#ifdef __GLIBC__
#include <malloc.h>
#endif

static void *prefer_huge_pages(void *array, size_t size G_GNUC_UNUSED)
{
#ifdef MADV_HUGEPAGE
    if (size >= 4 << 20) {
        /* Covering the allocator's header too keeps the mapping in one piece for mremap. */
        size_t lead = (uintptr_t)array % (uintptr_t)sysconf(_SC_PAGESIZE);
        madvise((void *)((uintptr_t)array - lead), size + lead, MADV_HUGEPAGE);
    }
#endif
    return array;
}

bool array_try_resize(void *array, size_t count, size_t item_size, GError **error)
{
    void *items;
    memcpy(&items, array, sizeof items);
    items = g_try_realloc_n(items, MAX(count, 1), item_size);
    if (!items)
        return fail(error, ERROR_INPUT, OUT_OF_MEMORY);
    prefer_huge_pages(items, count * item_size);
    memcpy(array, &items, sizeof items);
    return true;
}

void *array_resize(void *array, size_t count, size_t item_size)
{
    return prefer_huge_pages(g_realloc_n(array, MAX(count, 1), item_size), count * item_size);
}

void return_freed_memory(void)
{
#ifdef __GLIBC__
    malloc_trim(0);
#endif
}
