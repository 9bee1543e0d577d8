#include "source/sqlite/btree.h"

#include <inttypes.h>

enum { FILE_HEADER_SIZE = 100, INTERIOR_HEADER_SIZE = 12, MIN_USABLE_SIZE = 480 };

bool pager_damaged(uint32_t page, const char *problem, GError **error)
{
    return fail(error, ERROR_INPUT, "the database is damaged (page %u: %s); export it again", page,
                problem);
}

bool pager_init(struct pager *pager, const struct input *input, bool may_be_short, GError **error)
{
    uint8_t header[FILE_HEADER_SIZE];
    if (!input_read(input, 0, header, sizeof header, error))
        return false;
    uint32_t size = read_be16(header + 16) == 1 ? 65536 : read_be16(header + 16);
    if (size < 512 || (size & (size - 1)) || size - header[20] < MIN_USABLE_SIZE)
        return pager_damaged(1, "impossible page size", error);

    /* The stored page count holds only if the writer also updated the counter at offset 92. */
    uint64_t pages = read_be32(header + 28);
    if (!pages || read_be32(header + 24) != read_be32(header + 92))
        pages = (input->size + size - 1) / size;
    if (pages * size > input->size && !may_be_short)
        return fail(error, ERROR_INPUT,
                    "the file is cut short (truncated): it has %" PRIu64 " of %" PRIu64
                    " bytes; copy or export it again",
                    input->size, pages * size);
    *pager = (struct pager){input, size, size - header[20], MIN(pages, UINT32_MAX - 1),
                            read_be32(header + 56) <= 1};
    return true;
}

bool pager_read(const struct pager *pager, uint32_t first, size_t count, uint8_t *buffer,
                GError **error)
{
    /* Page 1 starts the schema, which is never part of another table. */
    if (first < 2 || first + count - 1 > pager->page_count)
        return pager_damaged(first, "no such page", error);
    return input_read(pager->input, (uint64_t)(first - 1) * pager->page_size, buffer,
                      count * pager->page_size, error);
}

struct page_walk {
    const struct pager *pager;
    uint8_t *page;
    uint8_t *seen; /* one bit per page */
};

static bool add_child(struct page_walk *walk, uint32_t parent, uint32_t child, GArray *children,
                      GError **error)
{
    if (child < 2 || child > walk->pager->page_count)
        return pager_damaged(parent, "it points outside the file", error);
    if (walk->seen[child / 8] & 1 << child % 8)
        return pager_damaged(parent, "the b-tree loops", error);
    walk->seen[child / 8] |= 1 << child % 8;
    g_array_append_val(children, child);
    return true;
}

static bool add_children(struct page_walk *walk, uint32_t number, GArray *children, GError **error)
{
    const uint8_t *page = walk->page;
    if (!pager_read(walk->pager, number, 1, walk->page, error))
        return false;
    uint32_t cells = read_be16(page + 3), content = INTERIOR_HEADER_SIZE + 2 * cells;
    if (page[0] != PAGE_INTERIOR || content > walk->pager->usable_size)
        return pager_damaged(number, "not a table's interior page", error);
    for (uint32_t i = 0; i < cells; i++) {
        uint32_t offset = read_be16(page + INTERIOR_HEADER_SIZE + 2 * i);
        if (offset < content || offset + 4 > walk->pager->usable_size)
            return pager_damaged(number, "a cell lies outside the page", error);
        if (!add_child(walk, number, read_be32(page + offset), children, error))
            return false;
    }
    return add_child(walk, number, read_be32(page + 8), children, error);
}

GArray *btree_leaves(const struct pager *pager, uint32_t root, GError **error)
{
    g_autofree uint8_t *page = g_malloc(pager->page_size);
    g_autofree uint8_t *seen = g_malloc0(pager->page_count / 8 + 1);
    struct page_walk walk = {pager, page, seen};
    g_autoptr(GArray) level = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    if (!add_child(&walk, 1, root, level, error))
        return NULL;

    /* All leaves are equally deep, so the first page of a level tells what the others are. */
    while (pager_read(pager, g_array_index(level, uint32_t, 0), 1, page, error)) {
        if (page[0] == PAGE_LEAF)
            return g_steal_pointer(&level);
        g_autoptr(GArray) parents = level;
        level = g_array_new(FALSE, FALSE, sizeof(uint32_t));
        for (size_t i = 0; i < parents->len; i++)
            if (!add_children(&walk, g_array_index(parents, uint32_t, i), level, error))
                return NULL;
    }
    return NULL;
}
