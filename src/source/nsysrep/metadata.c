#include "source/nsysrep/metadata.h"

#include "base/parallel.h"
#include "source/nsysrep/rows.h"

enum { CHILDREN_PER_PIECE = 8192 };

/** A part of the file, cut into pieces that each give one batch. */
struct pieces {
    const struct nsysrep *file;
    struct scan *scan;
    GArray *list; /* of struct protobuf */
};

struct message_walk {
    const struct nsysrep *file;
    struct rows *rows;
    uint64_t owner, index;
};

static bool add_row(struct message_walk *walk, struct protobuf message, GError **error)
{
    struct rows *rows = walk->rows;
    if (rows->map->is_text)
        record_set_bytes(rows->outer, 1, message);
    else if (!record_parse(rows->outer, message))
        return nsysrep_malformed(walk->file, rows->map->part, error);
    record_set_integer(rows->outer, SLOT_INDEX, walk->index++);
    record_set_integer(rows->outer, SLOT_OWNER, walk->owner);
    return rows_add(rows, error);
}

/** Recurses once for each step of the map's path. */
static bool descend(struct message_walk *walk, struct protobuf message, const uint8_t *path,
                    GError **error)
{
    if (path == walk->rows->map->path + 1)
        walk->owner = protobuf_integer(message, 1, 0);
    for (struct protobuf child; protobuf_next_child(&message, *path, &child);)
        if (path[1] ? !descend(walk, child, path + 1, error) : !add_row(walk, child, error))
            return false;
    return !message.is_damaged || nsysrep_malformed(walk->file, walk->rows->map->part, error);
}

static bool scan_piece(void *context, unsigned worker, size_t index, GError **error)
{
    const struct pieces *pieces = context;
    const struct table_map *map = nsysrep_map(pieces->file, pieces->scan->table);
    struct record record = {0};
    local(rows) rows = {0};
    rows_init(&rows, map, pieces->scan, &record, NULL);
    rows.batch.sequence = index;
    struct message_walk walk = {pieces->file, &rows, .index = index * CHILDREN_PER_PIECE};
    return descend(&walk, g_array_index(pieces->list, struct protobuf, index), map->path, error) &&
           rows_flush(&rows, worker, error);
}

/** Cuts after every CHILDREN_PER_PIECE fields of that number. Any damage goes to the last piece. */
static GArray *cut_into_pieces(struct protobuf message, uint32_t number, size_t *children)
{
    GArray *list = g_array_new(false, false, sizeof(struct protobuf));
    struct protobuf rest = message;
    *children = 0;
    for (struct protobuf child; protobuf_next_child(&message, number, &child);) {
        if (++*children % CHILDREN_PER_PIECE == 0) {
            struct protobuf piece = {rest.at, message.at};
            g_array_append_val(list, piece);
            rest = message;
        }
    }
    return g_array_append_val(list, rest);
}

bool metadata_scan(const struct nsysrep *file, struct scan *scan, GError **error)
{
    const struct table_map *map = nsysrep_map(file, scan->table);
    if (map->generate) {
        struct record record = {0};
        local(rows) rows = {0};
        rows_init(&rows, map, scan, &record, NULL);
        return map->generate(file, &rows, error);
    }

    local(frame_buffer) buffer = {0};
    struct protobuf message;
    if (!nsysrep_read(file, map->part, &buffer, &message, error))
        return false;
    size_t children;
    g_autoptr(GArray) list = cut_into_pieces(message, map->path[0], &children);
    scan->expected_rows = map->path[1] ? 0 : children;
    return parallel_for(list->len, scan_piece, &(struct pieces){file, scan, list}, error);
}
