#include "source/nsysrep/metadata.h"

#include "source/nsysrep/rows.h"

enum { ROWS_PER_BATCH = 8192 };

struct walk {
    const struct report *report;
    struct rows *rows;
    uint64_t owner, index;
};

static bool add_row(struct walk *walk, struct protobuf message, GError **error)
{
    struct rows *rows = walk->rows;
    if (rows->map->is_text)
        record_set_bytes(rows->outer, 1, message);
    else if (!record_parse(rows->outer, message))
        return report_malformed(walk->report, rows->map->part, error);
    record_set_integer(rows->outer, SLOT_INDEX, walk->index++);
    record_set_integer(rows->outer, SLOT_OWNER, walk->owner);
    return rows_add(rows, error) &&
           (rows->batch.count < ROWS_PER_BATCH || rows_flush(rows, 0, error));
}

/** Recurses once for each step of the map's path. */
static bool descend(struct walk *walk, struct protobuf message, const uint8_t *path, GError **error)
{
    if (!*path)
        return add_row(walk, message, error);
    if (path == walk->rows->map->path + 1)
        walk->owner = protobuf_integer(message, 1, 0);
    for (struct protobuf child; protobuf_next_child(&message, *path, &child);)
        if (!descend(walk, child, path + 1, error))
            return false;
    return !message.is_damaged || report_malformed(walk->report, walk->rows->map->part, error);
}

bool metadata_scan(const struct report *report, struct scan *scan, GError **error)
{
    const struct table_map *map = report_map(report, scan->table);
    struct record record = {0};
    local(rows) rows = {0};
    rows_init(&rows, map, scan, &record, NULL);
    if (map->generate)
        return map->generate(report, &rows, error);

    local(frame_buffer) buffer = {0};
    struct protobuf message;
    struct walk walk = {report, &rows};
    return report_read(report, map->part, &buffer, &message, error) &&
           descend(&walk, message, map->path, error) && rows_flush(&rows, 0, error);
}
